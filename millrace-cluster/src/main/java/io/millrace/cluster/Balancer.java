package io.millrace.cluster;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.client.ClientProducer;
import org.apache.activemq.artemis.api.core.client.ClientSession;

/**
 * Moves tasks that wait on this node to one that has room. For the errand thread alone.
 *
 * <p>A feed that has stalled passes on all but one task. It keeps that one, so that its place in the pool's line and its
 * priority count when every node is busy, and asks the others. If one says that it has room, the last goes too. A
 * paused handler keeps none.
 */
final class Balancer {
    /** Every node hears each question. */
    private static final long NANOS_BETWEEN_QUESTIONS = TimeUnit.MILLISECONDS.toNanos(500);

    private record Type(Prefetch prefetch, List<PlainFeed> feeds) {}

    private final Worker worker;
    private final ClientSession session;
    private final ClientProducer signals;

    /** By the name of the type's queue of passed tasks, which has no spaces and so can stand in a signal. */
    private final Map<String, Type> types = new HashMap<>();

    private long askedAt = System.nanoTime() - NANOS_BETWEEN_QUESTIONS;

    Balancer(Worker worker, ClientSession session) throws ActiveMQException {
        this.worker = worker;
        this.session = session;
        signals = session.createProducer(worker.link.names.signals);
    }

    /** Call it before any signal can be heard. */
    void add(String type, List<PlainFeed> feeds) {
        types.put(worker.link.names.passed(type), new Type(worker.prefetchOf(type), feeds));
    }

    void announceJoining() throws ActiveMQException {
        signals.send(new Signal(Signal.Kind.JOINED, List.of(worker.link.id)).toAll());
    }

    void review() throws ActiveMQException {
        long now = System.nanoTime();
        List<String> question = new ArrayList<>(List.of(worker.link.id));
        for (Map.Entry<String, Type> entry : types.entrySet()) {
            if (review(entry.getKey(), entry.getValue(), now)) {
                question.add(entry.getKey());
            }
        }
        if (question.size() > 1 && now - askedAt >= NANOS_BETWEEN_QUESTIONS) {
            askedAt = now;
            signals.send(new Signal(Signal.Kind.WHO_HAS_ROOM, question).toAll());
        }
    }

    /** Returns whether it keeps a task that another node might start sooner. */
    private boolean review(String queue, Type type, long now) throws ActiveMQException {
        boolean paused = type.prefetch.room.isPaused();
        boolean stalled;
        List<Job> surplus = new ArrayList<>();
        synchronized (worker) {
            type.prefetch.look(now);
            stalled = isStalled(type, now);
            type.feeds.forEach(feed -> surplus.addAll(feed.surplus(now)));
        }
        boolean shared = (paused || stalled || !surplus.isEmpty())
                && Link.query(session, queue).getConsumerCount() > 1;
        if (shared) {
            surplus.forEach(worker::passOn);
        }
        synchronized (worker) {
            type.prefetch.relaysKeyed = paused && shared;
            return shared && isStalled(type, now);
        }
    }

    /** Answers {@link Signal.Kind#WHO_HAS_ROOM}. */
    void answer(String asker, List<String> queues) throws ActiveMQException {
        List<String> free = queues.stream().filter(this::hasRoomFor).toList();
        if (!free.isEmpty() && !asker.equals(worker.link.id)) {
            signals.send(new Signal(Signal.Kind.HAS_ROOM, free).to(asker));
        }
    }

    private boolean hasRoomFor(String queue) {
        Type type = types.get(queue);
        synchronized (worker) {
            if (type == null || !type.feeds.stream().allMatch(PlainFeed::awaitsTasks)) {
                return false;
            }
        }
        return type.prefetch.room.isFree();
    }

    /** Acts on {@link Signal.Kind#HAS_ROOM}. The next review passes the tasks on. */
    void yieldTasksOf(String queue) {
        Type type = types.get(queue);
        long now = System.nanoTime();
        synchronized (worker) {
            if (type != null && isStalled(type, now)) {
                type.prefetch.yieldToOthers(now);
            }
        }
    }

    private static boolean isStalled(Type type, long now) {
        return type.feeds.stream().anyMatch(feed -> feed.isStalled(now));
    }
}
