package io.millrace.cluster;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.client.ClientProducer;

/**
 * Takes cancelled tasks back, in batches. The nodes are told first, and remember, so a task that is on its way to one
 * is dropped there. What nobody holds is then removed from the broker, which frees its place.
 */
final class Withdrawals {
    private record Request(String token, List<String> queues, boolean interrupt) {}

    /** A request stays here until it has been carried out, so that the next link can repeat it. */
    private final Queue<Request> requests = new ConcurrentLinkedQueue<>();

    private final AtomicBoolean scheduled = new AtomicBoolean();
    private volatile Runnable wake = () -> {};

    void add(String token, List<String> queues, boolean interrupt) {
        requests.add(new Request(token, queues, interrupt));
        if (scheduled.compareAndSet(false, true)) {
            wake.run();
        }
    }

    boolean isIdle() {
        return requests.isEmpty();
    }

    void attach(Link link) throws ActiveMQException {
        Management management = new Management(link);
        ClientProducer producer = management.session.createProducer(link.names.signals);
        Executor thread = link.newExecutor("withdrawals");
        wake = () -> thread.execute(() -> link.attempt(() -> drain(management, producer)));
        wake.run();
    }

    private void drain(Management management, ClientProducer producer) throws ActiveMQException {
        scheduled.set(false);
        while (!requests.isEmpty()) {
            List<Request> batch = requests.stream().limit(Management.BATCH).toList();
            Map<Signal.Kind, List<String>> byKind = new TreeMap<>();
            Map<String, List<String>> byQueue = new TreeMap<>();
            for (Request request : batch) {
                Signal.Kind kind = request.interrupt ? Signal.Kind.INTERRUPT : Signal.Kind.CANCEL;
                byKind.computeIfAbsent(kind, unused -> new ArrayList<>()).add(request.token);
                request.queues.forEach(queue -> byQueue.computeIfAbsent(queue, unused -> new ArrayList<>())
                        .add(request.token));
            }
            for (Map.Entry<Signal.Kind, List<String>> tokens : byKind.entrySet()) {
                producer.send(new Signal(tokens.getKey(), tokens.getValue()).toAll());
            }
            for (Map.Entry<String, List<String>> tokens : byQueue.entrySet()) {
                management.remove(tokens.getKey(), tokens.getValue());
            }
            batch.forEach(requests::remove);
        }
    }
}
