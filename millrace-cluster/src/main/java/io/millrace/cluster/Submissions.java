package io.millrace.cluster;

import static java.util.Objects.requireNonNull;

import io.millrace.Priority;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.jspecify.annotations.Nullable;

/**
 * The submitting half of a node: its users' futures, from the submission to the reply. It outlives any one link.
 *
 * <p>Futures are completed on a pool of their own. On Artemis's threads a callback that blocks would hold up every
 * reply, and the node's pool may be full of tasks that wait for these very futures.
 */
final class Submissions {
    /** How long a closing node waits for replies that the broker already has. */
    private static final long LAST_REPLIES_NANOS = TimeUnit.SECONDS.toNanos(5);

    private static final long SWEEP_MILLIS = 100;

    final String nodeId = UUID.randomUUID().toString();

    private final NodeConfig config;
    private final Names names;
    private final Outbox outbox;
    private final Withdrawals withdrawals = new Withdrawals();
    private final TaskPool callbacks;
    private final AtomicLong sequence = new AtomicLong();
    private final Map<String, Awaited<?>> awaited = new ConcurrentHashMap<>();
    private final Set<String> types = ConcurrentHashMap.newKeySet();

    /** The latest link's session for replies. */
    private volatile @Nullable ClientSession replies;

    Submissions(NodeConfig config, Names names, Counters counters) {
        this.config = config;
        this.names = names;
        outbox = new Outbox(config, counters);
        callbacks = TaskPool.builder(config.name() + "-cluster-futures")
                .unboundedQueue()
                .daemon(true)
                .build();
        @SuppressWarnings("unused") // It ends with the pool.
        Future<?> sweep = callbacks.scheduleWithFixedDelay(
                outbox::giveUpOverdue, SWEEP_MILLIS, SWEEP_MILLIS, TimeUnit.MILLISECONDS);
    }

    String nextToken() {
        return nodeId + "-" + sequence.incrementAndGet();
    }

    CompletableFuture<@Nullable Void> execute(Envelope task) {
        CompletableFuture<@Nullable Void> stored = new CompletableFuture<>();
        outbox.add(entryFor(task, failure -> deliver(() -> complete(stored, failure))));
        return stored;
    }

    <R extends @Nullable Object> ClusterFuture<R> submit(TaskType<?, R> type, Envelope task) {
        Awaited<R> entry = new Awaited<>(type, task);
        awaited.put(entry.token, entry);
        try {
            Outbox.Entry unsent = entryFor(task, entry::afterStore);
            entry.inOutbox = unsent;
            outbox.add(unsent);
        } catch (RuntimeException refused) {
            awaited.remove(entry.token);
            throw refused;
        }
        return entry.future;
    }

    private Outbox.Entry entryFor(Envelope task, Consumer<@Nullable Exception> then) {
        types.add(task.type());
        return new Outbox.Entry(task, names.queueFor(task.type(), task.priority(), task.key()), then);
    }

    /** For the supervisor alone. */
    void attach(Link link, Supplier<@Nullable String> diskProblem) throws ActiveMQException {
        ClientSession session = link.session();
        String queue = names.replyQueue(nodeId);
        if (!Link.exists(session, queue)) {
            if (replies != null) {
                abandon("the broker no longer has this node's replies", true);
            }
            // Durable, so that a reply outlasts a lost connection and the broker's restart.
            session.createQueue(names.describe(queue)
                    .setAddress(names.replies)
                    .setRoutingType(RoutingType.MULTICAST)
                    .setFilterString(Envelope.TO + " = '" + nodeId + "'"));
        }
        replies = session;
        session.createConsumer(queue)
                .setMessageHandler(message -> link.attempt(() -> {
                    receive(message);
                    message.individualAcknowledge();
                }));
        session.start();
        withdrawals.attach(link);
        new Sender(link, outbox, diskProblem).start();
    }

    private void receive(ClientMessage message) {
        try {
            for (Reply reply : Reply.read(Envelope.bodyOf(message))) {
                Awaited<?> entry = awaited.remove(reply.token());
                if (entry != null) {
                    deliver(() -> entry.end(reply));
                }
            }
        } catch (IllegalArgumentException unreadable) {
            Log.warn(config.subject() + " dropped a message that is no reply", unreadable);
        }
    }

    /** Stores what was submitted, withdraws what was cancelled, and ends every future. */
    void close(Supplier<@Nullable Link> current, Deadline deadline) {
        outbox.close(deadline);
        Link link = current.get();
        if (link != null) {
            deadline.await(() -> withdrawals.isIdle() || !link.isLive());
            link.attempt(() -> awaitLastReplies(link, deadline));
        }
        abandon("this node was closed", false);
        callbacks.shutdown();
    }

    private void awaitLastReplies(Link link, Deadline deadline) throws ActiveMQException {
        try (ClientSession session = link.session()) {
            long end = System.nanoTime() + LAST_REPLIES_NANOS;
            while (!awaited.isEmpty()
                    && Link.query(session, names.replyQueue(nodeId)).getMessageCount() > 0
                    && System.nanoTime() - end < 0
                    && deadline.pause()) {
                // The consumer is at work.
            }
        }
    }

    /** After {@link #close}. A node that dies leaves its queue to {@link Housekeeping}. */
    void deleteReplyQueue(Link link) throws ActiveMQException {
        requireNonNull(replies).close();
        try (ClientSession session = link.session()) {
            session.deleteQueue(names.replyQueue(nodeId));
        }
    }

    private void abandon(String why, boolean onlyStored) {
        for (Awaited<?> entry : List.copyOf(awaited.values())) {
            if ((!onlyStored || entry.confirmed.isDone()) && awaited.remove(entry.token) != null) {
                Exception unknown = new ClusterException(
                        config.subject() + " cannot learn how task " + entry.future.id() + " ends, since " + why, null);
                deliver(() -> entry.future.completeExceptionally(unknown));
            }
        }
    }

    private void deliver(Runnable completion) {
        try {
            callbacks.execute(completion);
        } catch (RejectedExecutionException closed) {
            completion.run();
        }
    }

    /** To the user, a task whose id was sent before is stored. */
    private static void complete(CompletableFuture<@Nullable Void> stored, @Nullable Exception failure) {
        if (failure == null || failure instanceof DuplicateTaskException) {
            stored.complete(null);
        } else {
            stored.completeExceptionally(failure);
        }
    }

    Set<String> types() {
        return types;
    }

    int awaitingStore() {
        return outbox.size();
    }

    int awaitingResult() {
        return awaited.size();
    }

    /** A task whose future is open. Once it is stored, its data is let go. */
    private final class Awaited<R extends @Nullable Object> {
        final String token;
        final ClusterFuture<R> future;

        /** Done once the outbox has let go of the task; true if the broker may have it. */
        final CompletableFuture<Boolean> confirmed = new CompletableFuture<>();

        volatile Outbox.@Nullable Entry inOutbox;

        private final TaskType<?, R> type;
        private final Priority priority;
        private final @Nullable String key;

        @SuppressWarnings("FutureReturnValueIgnored") // The stage cannot fail.
        Awaited(TaskType<?, R> type, Envelope task) {
            this.type = type;
            token = task.token();
            priority = task.priority();
            key = task.key();
            future = new ClusterFuture<>(task.id(), new CompletableFuture<>(), this::withdraw);
            future.whenComplete((result, failure) -> awaited.remove(token));
        }

        void afterStore(@Nullable Exception failure) {
            inOutbox = null;
            confirmed.complete(!(failure instanceof TaskRejectedException || failure instanceof CancellationException));
            if (failure == null) {
                deliver(() -> complete(future.stored(), null));
            } else if (awaited.remove(token) == null) {
                deliver(() -> complete(future.stored(), failure));
            } else {
                deliver(() -> {
                    complete(future.stored(), failure);
                    future.completeExceptionally(failure);
                });
            }
        }

        /** A reply can overtake the confirmation, and proves as much. */
        void end(Reply reply) {
            future.stored().complete(null);
            Failure failure = reply.failure();
            if (failure == null) {
                try {
                    future.complete(type.decodeResult(reply.result()));
                    return;
                } catch (Exception | Error e) {
                    failure = Failure.of(DeadLetter.Reason.BAD_RESULT, e);
                }
            }
            future.completeExceptionally(failure.toException(type.name(), future.id()));
        }

        @SuppressWarnings("FutureReturnValueIgnored") // The stage cannot fail.
        private void withdraw(boolean interrupt) {
            Outbox.Entry unconfirmed = inOutbox;
            if (unconfirmed != null) {
                outbox.cancel(unconfirmed);
            }
            confirmed.thenAccept(maybeStored -> {
                if (maybeStored) {
                    List<String> queues =
                            List.of(names.queueFor(type.name(), priority, key), names.passed(type.name()));
                    withdrawals.add(token, key == null ? queues : queues.subList(0, 1), interrupt);
                }
            });
        }
    }
}
