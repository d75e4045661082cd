package io.millrace.cluster;

import io.millrace.Priority;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.ActiveMQNotConnectedException;
import org.jspecify.annotations.Nullable;

/** A node's life: it joins its submitting and working halves to each new link, and closes them in order. */
final class Node implements Cluster {
    private static final Duration FOR_EVER = Duration.ofSeconds(Long.MAX_VALUE);

    /** What the steps that need the broker get, even when the grace was spent on handlers. */
    private static final Duration TIDYING = Duration.ofSeconds(2);

    private final NodeConfig config;
    private final Names names;
    private final Counters counters = new Counters();
    private final Worker.Shared work;
    private final Submissions submissions;
    private final Housekeeping housekeeping;
    private final Supervisor supervisor;
    private final View view;
    private final CountDownLatch closed = new CountDownLatch(1);

    // The node's monitor guards changes to these.
    private boolean started;
    private @Nullable Link attached;
    private volatile boolean closing;
    private volatile @Nullable Intake intake;

    private Node(NodeConfig config) {
        this.config = config;
        names = new Names(config.name());
        supervisor = new Supervisor(config, names, counters, this::attach);
        work = new Worker.Shared(counters, new Burial(config, names, counters));
        submissions = new Submissions(config, names, counters);
        housekeeping = new Housekeeping(counters, this::knownTypes);
        view = new View(submissions);
        started = !config.manualStart();
    }

    static Node open(NodeConfig config) {
        Node node = new Node(config);
        try {
            node.supervisor.start();
        } catch (RuntimeException | Error e) {
            node.submissions.close(() -> null, new Deadline(Duration.ZERO));
            throw e;
        }
        return node;
    }

    private void attach(Link link) throws ActiveMQException {
        submissions.attach(link, supervisor::diskProblem);
        new Strays(link, work.burial).start();
        housekeeping.attach(link, names.replyQueue(submissions.nodeId));
        synchronized (this) {
            attached = link;
            takeTasks(link);
        }
    }

    private void takeTasks(Link link) throws ActiveMQException {
        if (started && !closing && !work.poolClosed && !config.handlers().isEmpty()) {
            Intake opened = new Intake(link, work);
            intake = opened;
            opened.start();
        }
    }

    private Set<String> knownTypes() {
        Set<String> types = new HashSet<>(config.handlers().keySet());
        types.addAll(submissions.types());
        return types;
    }

    @Override
    public synchronized void start() {
        Link link = attached;
        if (!started) {
            started = true;
            if (link != null) {
                link.attempt(() -> takeTasks(link));
            }
        }
    }

    @Override
    public String name() {
        return config.name();
    }

    @Override
    public String url() {
        return supervisor.url();
    }

    @Override
    public ClusterStats stats() {
        Intake current = intake;
        return new ClusterStats(
                counters.submitted.sum(),
                counters.stored.sum(),
                counters.refused.sum(),
                submissions.awaitingStore(),
                submissions.awaitingResult(),
                current == null ? 0 : current.held(),
                work.running.size(),
                counters.completed.sum(),
                counters.retried.sum(),
                counters.deadLettered.sum(),
                counters.redelivered.sum(),
                counters.connectionsLost.sum(),
                counters.backlog,
                counters.deadLetters);
    }

    @Override
    public ClusterHealth health() {
        if (closing) {
            return new ClusterHealth(List.of("This node is closed"));
        }
        List<String> problems = new ArrayList<>();
        Optional.ofNullable(supervisor.connectionProblem()).ifPresent(problems::add);
        Optional.ofNullable(supervisor.diskProblem()).ifPresent(problems::add);
        if (work.poolClosed) {
            problems.add("A pool that runs this node's handlers has shut down, so the node takes no tasks");
        }
        return new ClusterHealth(problems);
    }

    @Override
    public DeadLetters deadLetters() {
        return new DeadLetterQueue(config, supervisor);
    }

    @Override
    public void close() {
        if (isInHandler()) {
            Thread closer = config.newThread("closer", this::close);
            closer.setDaemon(false);
            closer.start();
        } else {
            closeWithin(FOR_EVER);
        }
    }

    @Override
    public boolean closeWithin(Duration grace) {
        Check.that(!grace.isNegative(), "grace", grace, "zero or more");
        if (isInHandler()) {
            throw new IllegalStateException("A handler cannot wait for its own node to close");
        }
        Deadline deadline = new Deadline(grace);
        try {
            if (beginClosing()) {
                return shutDown(deadline);
            }
            return deadline.await(() -> closed.getCount() == 0) && !work.interrupting;
        } finally {
            deadline.restoreInterrupt();
        }
    }

    private synchronized boolean beginClosing() {
        boolean first = !closing;
        closing = true;
        return first;
    }

    private boolean shutDown(Deadline deadline) {
        Intake last = intake;

        try {
            if (last != null) {
                last.leave();
            }
            // Handlers may still submit, and wait for what they submit.
            boolean finished = deadline.await(work.running::isEmpty);
            if (!finished) {
                interruptHandlers();
            }
            deadline.allow(TIDYING);
            boolean left = deadline.await(() -> last == null || last.hasLeft());
            deadline.allow(TIDYING);
            submissions.close(supervisor::link, deadline);
            Link link = supervisor.link();
            if (link != null) {
                link.attempt(() -> submissions.deleteReplyQueue(link));
                if (!left) {
                    link.fail(new ActiveMQNotConnectedException("The node closed while handlers ran"));
                }
            }
            return finished;
        } finally {
            supervisor.close();
            closed.countDown();
        }
    }

    private void interruptHandlers() {
        work.interrupting = true;
        work.running.forEach(Run::interrupt);
    }

    private boolean isInHandler() {
        return work.running.stream().anyMatch(Run::isOnThisThread);
    }

    @Override
    public <T extends @Nullable Object, R extends @Nullable Object> ClusterFuture<R> submit(
            TaskType<T, R> type, T data) {
        return view.submit(type, data);
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<@Nullable Void> execute(TaskType<T, ?> type, T data) {
        return view.execute(type, data);
    }

    @Override
    public ClusterSubmitter withPriority(Priority priority) {
        return view.withPriority(priority);
    }

    @Override
    public ClusterSubmitter withKey(Object key) {
        return view.withKey(key);
    }

    @Override
    public ClusterSubmitter withId(String id) {
        return view.withId(id);
    }

    @Override
    public ClusterSubmitter withDelay(Duration delay) {
        return view.withDelay(delay);
    }

    @Override
    public ClusterSubmitter withQueueTimeout(Duration timeout) {
        return view.withQueueTimeout(timeout);
    }

    @Override
    public ClusterSubmitter withRunTimeout(Duration timeout) {
        return view.withRunTimeout(timeout);
    }

    @Override
    public String toString() {
        return config.subject();
    }
}
