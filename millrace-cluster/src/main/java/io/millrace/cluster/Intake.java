package io.millrace.cluster;

import io.millrace.PoolState;
import java.util.ArrayList;
import java.util.List;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.ActiveMQNotConnectedException;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.jspecify.annotations.Nullable;

/**
 * The working half of a node, on one link: its feeds, the signals that it hears, and the errands that keep work spread
 * over the cluster. The worker's lock guards the state. Feeds are opened and closed on the errand thread alone.
 */
final class Intake {
    private static final long REVIEW_MILLIS = 50;

    private final Link link;
    private final Worker.Shared shared;
    private final Worker worker;
    private final Management management;
    /** Null if the broker needs no watching. */
    private final @Nullable LossWatch lossWatch;

    private final Balancer balancer;
    private final Settler plainSettler;
    private final List<PlainFeed> plain = new ArrayList<>();
    private final Handover handover = new Handover();

    /** Null until the first is opened, and once the last is closed. */
    private @Nullable KeyedFeed keyed;

    private boolean leaving;
    private volatile boolean left;

    Intake(Link link, Worker.Shared shared) throws ActiveMQException {
        this.link = link;
        this.shared = shared;
        worker = new Worker(link, shared);
        management = new Management(link);
        boolean returnsInOrder = management
                .session
                .addressQuery(SimpleString.of(OrderedReturn.ADDRESS))
                .isExists();
        lossWatch = returnsInOrder ? null : new LossWatch(worker, management.session);
        balancer = new Balancer(worker, management.session);
        plainSettler = new Settler(link);
        link.onClose(this::abandon);
    }

    void start() throws ActiveMQException {
        for (String type : link.config.handlers().keySet()) {
            List<PlainFeed> feeds = new ArrayList<>();
            for (String queue : link.names.queuesOf(type)) {
                feeds.add(new PlainFeed(worker, plainSettler, queue, worker.prefetchOf(type)));
            }
            plain.addAll(feeds);
            balancer.add(type, feeds);
        }
        listenForSignals();
        plainSettler.start("settler");
        openKeyed();
        worker.errands.execute(() -> link.attempt(balancer::announceJoining));
        link.repeat(worker.errands, REVIEW_MILLIS, this::review);
    }

    private void listenForSignals() throws ActiveMQException {
        ClientSession session = link.session();
        String queue = link.names.signalQueue(link.id);
        session.createQueue(link.names
                .describe(queue)
                .setAddress(link.names.signals)
                .setRoutingType(RoutingType.MULTICAST)
                .setDurable(false)
                .setTemporary(true)
                .setFilterString(Signal.filterFor(link.id)));
        session.createConsumer(queue)
                .setMessageHandler(message -> link.attempt(() -> {
                    hear(Signal.read(message));
                    message.individualAcknowledge();
                }));
        session.start();
    }

    private void hear(Signal signal) {
        List<String> tokens = signal.tokens();
        switch (signal.kind()) {
            case CANCEL -> tokens.forEach(token -> worker.cancel(token, false));
            case INTERRUPT -> tokens.forEach(token -> worker.cancel(token, true));
            case RELAY_ENDED -> tokens.forEach(worker::relayEnded);
            case JOINED -> {
                synchronized (worker) {
                    if (!tokens.contains(link.id)) {
                        handover.request(System.nanoTime());
                    }
                }
            }
            case WHO_HAS_ROOM ->
                worker.errands.execute(() ->
                        link.attempt(() -> balancer.answer(tokens.get(0), tokens.subList(1, tokens.size()))));
            case HAS_ROOM -> worker.errands.execute(() -> tokens.forEach(balancer::yieldTasksOf));
            case UNKNOWN -> {}
        }
    }

    private void openKeyed() throws ActiveMQException {
        KeyedFeed feed = new KeyedFeed(worker, lossWatch == null);
        synchronized (worker) {
            feed.holding = leaving;
            keyed = feed;
        }
        feed.settler.start("keyed-settler");
        if (!link.isLive()) {
            feed.settler.stop();
        }
    }

    private void review() throws ActiveMQException, InterruptedException {
        if (left) {
            return;
        }
        if (shared.poolClosed || link.config.pool().state() != PoolState.RUNNING) {
            shared.poolClosed = true;
            leave();
        }
        reviewKeyed();
        for (PlainFeed feed : plain) {
            requireOpen(feed);
            worker.review(feed);
        }
        if (mayCloseAll()) {
            plainSettler.giveBack(forgetPlain());
            left = true;
            return;
        }
        balancer.review();
    }

    private void reviewKeyed() throws ActiveMQException, InterruptedException {
        KeyedFeed feed;
        List<Job> unwanted;
        synchronized (worker) {
            feed = keyed;
            if (feed == null || feed.closed) {
                return;
            }
        }
        if (lossWatch != null) {
            lossWatch.look(feed, handover);
        }
        synchronized (worker) {
            feed.holding = leaving || feed.closed || handover.shouldHold(System.nanoTime());
            worker.review(feed);
            unwanted = feed.jobs.stream()
                    .filter(job -> job.state == Job.State.RELAYED && (feed.holding || job.cancelled))
                    .toList();
        }
        requireOpen(feed);
        for (Job job : unwanted) {
            if (management.remove(link.names.passed(job.task.type), List.of(job.task.token)) > 0) {
                worker.relayReclaimed(job);
            }
        }
        List<Delivery> tried;
        boolean replace;
        synchronized (worker) {
            if (!feed.holding || !feed.isQuiet()) {
                return;
            }
            tried = worker.forget(feed);
            keyed = null;
            handover.done();
            replace = !leaving;
        }
        try {
            // The new consumer comes first, or the other nodes would get every key.
            if (replace) {
                openKeyed();
            }
            feed.settler.giveBack(tried);
        } finally {
            feed.settler.stop();
        }
    }

    /** The next link creates the queue again. */
    private static void requireOpen(Feed feed) throws ActiveMQException {
        if (feed.tap.isClosed()) {
            throw new ActiveMQNotConnectedException("The broker closed the consumer of " + feed.tap.queue);
        }
    }

    private boolean mayCloseAll() {
        synchronized (worker) {
            return leaving && keyed == null && plain.stream().allMatch(Feed::isQuiet);
        }
    }

    private List<Delivery> forgetPlain() {
        synchronized (worker) {
            return plain.stream().flatMap(feed -> worker.forget(feed).stream()).toList();
        }
    }

    /** Starts nothing more. Each feed gives its tasks back once none of them runs. */
    void leave() {
        synchronized (worker) {
            if (!leaving) {
                leaving = true;
                feeds().forEach(feed -> feed.holding = true);
                worker.errands.execute(() -> link.attempt(this::review));
            }
        }
    }

    boolean hasLeft() {
        return left || !link.isLive();
    }

    long held() {
        synchronized (worker) {
            return feeds().stream().mapToLong(feed -> feed.jobs.size()).sum();
        }
    }

    /** The link has closed, and the broker has the tasks again. */
    private void abandon() {
        synchronized (worker) {
            for (Feed feed : feeds()) {
                worker.forget(feed);
                feed.settler.stop();
            }
        }
    }

    private List<Feed> feeds() {
        List<Feed> all = new ArrayList<>(plain);
        if (keyed != null) {
            all.add(keyed);
        }
        return all;
    }
}
