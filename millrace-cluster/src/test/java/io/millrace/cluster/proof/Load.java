package io.millrace.cluster.proof;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Priority;
import io.millrace.cluster.Cluster;
import io.millrace.cluster.ClusterFuture;
import io.millrace.cluster.ClusterSubmitter;
import io.millrace.cluster.TaskType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/** Keeps a number of tasks under way, most with keys, and writes in the ledger which were stored. */
final class Load implements AutoCloseable {
    static final TaskType<String, String> STEP = TaskType.of("step", String.class, String.class);
    static final int UNDER_WAY = 200;

    private static final int KEYS = 40;

    final AtomicLong completed = new AtomicLong();
    final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();

    private final Semaphore room = new Semaphore(UNDER_WAY);
    private final Thread thread;

    Load(Cluster cluster, Ledger ledger, String name) {
        thread = new Thread(() -> submit(cluster, ledger, name), "load");
        thread.setDaemon(true);
        thread.start();
    }

    private void submit(Cluster cluster, Ledger ledger, String name) {
        Random random = new Random(name.hashCode());
        Map<String, Integer> numbers = new HashMap<>();
        try {
            while (true) {
                room.acquire();
                boolean keyed = random.nextInt(4) > 0;
                String series = keyed ? name + random.nextInt(KEYS) : "-" + name;
                String task = series + " " + numbers.merge(series, 1, Integer::sum);
                ClusterSubmitter view =
                        cluster.withPriority(List.of(Priority.values()).get(random.nextInt(3)));
                ClusterFuture<String> future = (keyed ? view.withKey(series) : view).submit(STEP, task);
                future.stored()
                        .thenRun(() -> ledger.write("stored", task))
                        .thenCombine(
                                future, (stored, result) -> assertThat(result).isEqualTo(task))
                        .whenComplete((checked, failure) -> {
                            if (failure != null) {
                                failures.add(failure);
                            }
                            completed.incrementAndGet();
                            room.release();
                        });
            }
        } catch (InterruptedException stopped) {
            // The load is over.
        }
    }

    int openFutures() {
        return UNDER_WAY - room.availablePermits();
    }

    @Override
    public void close() throws InterruptedException {
        thread.interrupt();
        thread.join();
    }
}
