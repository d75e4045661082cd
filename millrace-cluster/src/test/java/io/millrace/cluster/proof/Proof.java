package io.millrace.cluster.proof;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.cluster.Cluster;
import io.millrace.cluster.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.awaitility.Awaitility;

/**
 * Harms real JVMs on loopback under keyed load, and then audits the ledger: nothing stored is lost, no key skips ahead,
 * and no future of the living submitter, which is this JVM, stays open.
 */
public final class Proof implements AutoCloseable {
    enum Fault {
        CUT_CONNECTIONS,
        FREEZE_WORKER,
        JOIN,
        KILL_WORKER,
        KILL_SUBMITTER,
        KILL_BROKER,
        LEAVE
    }

    /** Short, so that the broker soon gives up on a frozen worker. */
    private static final Duration WORKER_TIMEOUT = Duration.ofSeconds(3);

    private static final int MOST_WORKERS = 3;

    private final Path folder;
    private final Path ledgerFile;
    private final Random random;
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private final int[] ports = {Wire.freePort(), Wire.freePort()};
    private final Jvm[] brokers = new Jvm[2];
    private final List<Wire> wires = new ArrayList<>();
    private final List<Jvm> workers = new ArrayList<>();
    private int liveBroker;
    private int submitters;
    private Load load;

    Proof(Path folder, long seed) throws IOException {
        this.folder = folder;
        ledgerFile = folder.resolve("ledger");
        random = new Random(seed);
    }

    /** The arguments are a folder to work in, the number of faults, and a seed. */
    public static void main(String[] arguments) throws Exception {
        int count = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 100;
        long seed = arguments.length > 2 ? Long.parseLong(arguments[2]) : System.currentTimeMillis();
        List<Fault> faults = new ArrayList<>();
        while (faults.size() < count) {
            faults.addAll(List.of(Fault.values()));
        }
        Collections.shuffle(faults, new Random(seed));
        System.out.println("Seed " + seed);
        try (Proof proof = new Proof(Path.of(arguments[0]), seed)) {
            Ledger.Tally tally = proof.run(faults.subList(0, count), System.out::println);
            System.out.printf(
                    "%d faults, %d tasks stored: none lost, none skipped ahead, no future open; %d repeated starts%n",
                    count, tally.stored(), tally.repeated());
        }
    }

    Ledger.Tally run(List<Fault> faults, Consumer<Fault> progress) throws Exception {
        Ledger ledger = own(new Ledger(ledgerFile));
        startBroker(0).awaitReady();
        startBroker(1);
        wires.add(own(new Wire(url(0))));
        wires.add(own(new Wire(url(1))));
        startWorker();
        startWorker();
        TaskPool pool = own(TaskPool.builder("proof").build());
        Cluster cluster = Member.patient(pool).connect(bothUrls()).build();
        own(() -> cluster.closeWithin(Duration.ZERO));
        for (Jvm worker : workers) {
            worker.awaitReady();
        }
        load = own(new Load(cluster, ledger, "main"));

        awaitProgress();
        for (Fault fault : faults) {
            progress.accept(fault);
            cause(fault);
            awaitProgress();
        }

        load.close();
        await("every future", () -> load.openFutures() == 0);
        assertThat(load.failures).isEmpty();
        await("the dead submitters' tasks", () -> Ledger.outstanding(ledgerFile).isEmpty());
        assertThat(cluster.deadLetters().list(10)).isEmpty();
        workers.forEach(Jvm::close);
        return Ledger.audit(Files.readAllLines(ledgerFile));
    }

    private void cause(Fault fault) throws Exception {
        switch (fault) {
            case CUT_CONNECTIONS -> wires.forEach(Wire::cut);
            case FREEZE_WORKER -> {
                Jvm frozen = anyOfSeveralWorkers();
                frozen.signal("STOP");
                // Long enough for the broker to give its tasks to others.
                Thread.sleep(WORKER_TIMEOUT.toMillis());
                awaitProgress();
                frozen.signal("CONT");
            }
            case JOIN -> {
                if (workers.size() == MOST_WORKERS) {
                    cause(Fault.LEAVE);
                }
                startWorker().awaitReady();
            }
            case KILL_WORKER -> {
                Jvm victim = anyOfSeveralWorkers();
                workers.remove(victim);
                victim.close();
            }
            case KILL_SUBMITTER ->
                own(Jvm.light(Member.class, "submitter", ledgerFile, bothUrls(), "child" + ++submitters + "."))
                        .awaitReady()
                        .close();
            case KILL_BROKER -> {
                int spare = 1 - liveBroker;
                (brokers[spare].isAlive() ? brokers[spare] : startBroker(spare)).awaitReady();
                brokers[liveBroker].close();
                liveBroker = spare;
            }
            case LEAVE -> {
                Jvm leaver = anyOfSeveralWorkers();
                workers.remove(leaver);
                leaver.dismiss();
            }
        }
    }

    /** A key that is stuck soon uses up the load's room. */
    private void awaitProgress() {
        long target = load.completed.get() + 3 * Load.UNDER_WAY;
        await("progress", () -> load.completed.get() >= target);
    }

    private Jvm anyOfSeveralWorkers() throws Exception {
        if (workers.size() < 2) {
            startWorker().awaitReady();
            awaitProgress();
        }
        return workers.get(random.nextInt(workers.size()));
    }

    private Jvm startBroker(int index) throws IOException {
        brokers[index] = own(
                Jvm.light(Member.class, "broker", ledgerFile, folder.resolve("data"), ports[index], url(1 - index)));
        return brokers[index];
    }

    private Jvm startWorker() throws IOException {
        String url = "(" + wires.get(0).url() + "," + wires.get(1).url() + ")";
        Jvm worker = own(Jvm.light(Member.class, "worker", ledgerFile, url, WORKER_TIMEOUT));
        workers.add(worker);
        return worker;
    }

    private String url(int broker) {
        return "tcp://127.0.0.1:" + ports[broker];
    }

    private String bothUrls() {
        return "(" + url(0) + "," + url(1) + ")";
    }

    static void await(String what, Callable<Boolean> condition) {
        Awaitility.await(what)
                .atMost(Jvm.PATIENCE)
                .pollInterval(Duration.ofMillis(25))
                .until(condition);
    }

    private <T extends AutoCloseable> T own(T resource) {
        opened.push(resource);
        return resource;
    }

    @Override
    public void close() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }
}
