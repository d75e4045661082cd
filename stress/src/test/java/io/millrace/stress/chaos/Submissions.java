package io.millrace.stress.chaos;

import io.millrace.BatchRejectedException;
import io.millrace.Blocking;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The ways in which an actor, or a task at some depth beneath one, gives the pool work. */
final class Submissions {
    private static final int MAX_DEPTH = 3;
    private static final List<Move> NESTED = List.of(Move.EXECUTE, Move.SUBMIT, Move.FORK, Move.FORK, Move.ASYNC);

    final Views views;

    private final Round round;
    private final TaskPool pool;
    private final Ledger ledger;
    private final Dice dice;
    private final int actor;
    private final int depth;

    Submissions(Round round, Dice dice, int actor, int depth) {
        this.round = round;
        this.pool = round.pool;
        this.ledger = round.ledger;
        this.dice = dice;
        this.actor = actor;
        this.depth = depth;
        views = new Views(round, dice, actor);
    }

    /** Submits one task. It has no key unless {@code mayHaveKey}, since waiting across keys can rightly deadlock. */
    Task one(Move move, boolean mayHaveKey) {
        Task task = newTask(move == Move.ASYNC && !round.allows(move) ? Move.SUBMIT : move);
        send(task, views.place(), mayHaveKey);
        return task;
    }

    void send(Task task, Place place, boolean mayHaveKey) {
        Submitter view = views.viewFor(task, place, mayHaveKey);
        offer(task, () -> {
            switch (task.move) {
                case EXECUTE -> view.execute(task);
                case TRY_EXECUTE -> {
                    return view.tryExecute(task);
                }
                case SUBMIT ->
                    task.future = dice.oneIn(2) ? view.submit((Callable<Task>) task) : view.submit(task, task);
                case FORK -> task.future = view.fork((Callable<Task>) task);
                case ASYNC -> {
                    Dice own = dice.split();
                    task.future = view.submitAsync(() -> task.callAsync(own));
                }
                default -> {
                    Duration delay = dice.oneIn(8) ? Duration.ZERO : dice.moment();
                    task.actor = -1;
                    task.priority = null;
                    task.notBefore = System.nanoTime() + delay.toNanos();
                    task.future = view.schedule((Callable<Task>) task, delay);
                }
            }
            return true;
        });
    }

    void offer(Task task, BooleanSupplier submission) {
        // A draining pool lets its tasks hand work to another group, and a cancelled scope accepts a task to cancel it.
        boolean exempt = task.scoped || (depth > 0 && !ledger.groups.isEmpty());
        boolean tooLate = ledger.shutDown && !exempt && !(task.move == Move.FORK && ledger.isOnPoolThread());
        Task outer = Task.CONTEXT.get();
        Task.CONTEXT.set(task);
        try {
            task.refused = !submission.getAsBoolean();
            task.require(!tooLate, "was not refused after shutdown");
        } catch (TaskRejectedException refusal) {
            task.refused = true;
        } finally {
            Task.CONTEXT.set(outer);
        }
        (task.refused ? ledger.refusals : ledger.acceptances).increment();
    }

    Task newTask(Move move) {
        Task task = ledger.newTask(move);
        task.failures = sometimes(Move.THROWING, 8) ? Integer.MAX_VALUE : 0;
        Dice own = dice.split();
        if (depth < MAX_DEPTH && sometimes(Move.NESTING, 5)) {
            task.work = new Submissions(round, own, -1, depth + 1)::spawn;
            task.mayLend = true;
        } else if (sometimes(Move.BLOCKING, 30)) {
            task.work = dice.oneIn(2) ? own::nap : () -> napDeclared(own);
        } else if (sometimes(Move.SCARCITY, 12)) {
            task.work = () -> napOnConnection(own);
        } else if (sometimes(Move.INTERRUPT, 20)) {
            task.interruptsItself = true;
        }
        return task;
    }

    private void napDeclared(Dice own) {
        try (Blocking unused = pool.blocking()) {
            own.nap();
        }
    }

    private void napOnConnection(Dice own) {
        round.connections.acquireUninterruptibly();
        try {
            own.nap();
        } finally {
            round.connections.release();
        }
    }

    private boolean sometimes(Move move, int odds) {
        return views.sometimes(move, odds);
    }

    /** The work of a task that has children, and may cancel or wait for them. */
    private void spawn() {
        if (sometimes(Move.SCOPE, 4)) {
            new Fanout(round, this, dice).run(false);
            return;
        }
        boolean waits = dice.oneIn(2);
        List<Task> children = Stream.generate(() -> one(dice.of(NESTED), !waits && ledger.isOnPoolThread()))
                .limit(1 + dice.below(4))
                .toList();
        if (sometimes(Move.BATCH, 16)) {
            flood(600);
        }
        for (int i = children.size() - 1; i >= 0; i--) {
            Task child = children.get(i);
            if (child.future != null) {
                round.share(child, dice);
                if (waits && dice.oneIn(3)) {
                    awaitUnseen(child);
                } else if (waits) {
                    await(child);
                }
            }
        }
    }

    void await(Task task) {
        task.read = true;
        try {
            Object result =
                    dice.oneIn(4) ? task.future.get(dice.moment().toNanos(), TimeUnit.NANOSECONDS) : task.future.get();
            task.require(result == task, "gave its waiter another result");
        } catch (ExecutionException failure) {
            if (failure.getCause() instanceof Mischief own && own.task == task) {
                task.requireAllAttemptsMade();
            }
        } catch (InterruptedException | CancellationException | TimeoutException expected) {
            // The audit judges how the task ended.
        }
    }

    /** Waits through a plain future or a latch, where the pool cannot tell what for. */
    private void awaitUnseen(Task task) {
        task.read = true;
        CompletableFuture<?> future = (CompletableFuture<?>) task.future;
        long nanos = round.hasThreadsToSpare() && ledger.isOnPoolThread()
                ? Long.MAX_VALUE
                : dice.moment().toNanos();
        try {
            if (dice.oneIn(2)) {
                CompletableFuture.allOf(future).get(nanos, TimeUnit.NANOSECONDS);
                task.require(future.isDone(), "was not done when allOf was");
            } else {
                CountDownLatch done = new CountDownLatch(1);
                future.handle((value, failure) -> {
                    done.countDown();
                    return null;
                });
                task.require(
                        !done.await(nanos, TimeUnit.NANOSECONDS) || future.isDone(), "called back before it was done");
            }
        } catch (InterruptedException | ExecutionException | CancellationException | TimeoutException expected) {
            // The audit judges how the task ended.
        }
    }

    /** Adds an {@code ...Async} stage to a task's future. */
    Task stageAfter(Task source) {
        Task task = newTask(Move.STAGE);
        task.dependent = true;
        if (source.future instanceof CompletableFuture<?> future) {
            ledger.uncountable = true;
            source.read = true;
            Task.CONTEXT.set(task);
            try {
                task.future = dice.oneIn(2)
                        ? future.thenApplyAsync(value -> task.call())
                        : future.handleAsync((value, failure) -> task.call());
            } finally {
                Task.CONTEXT.remove();
            }
        }
        return task;
    }

    void invoke() {
        ledger.uncountable = true;
        List<Task> tasks = Stream.generate(() -> newTask(Move.INVOKE))
                .limit(1 + dice.below(6))
                .toList();
        for (Task task : tasks) {
            task.dependent = true;
            task.mayBeInterrupted = true;
        }
        try {
            if (dice.oneIn(2)) {
                ledger.require(tasks.contains(pool.invokeAny(tasks)), "invokeAny gave a stranger's result");
            } else {
                List<Future<Task>> futures = dice.oneIn(2)
                        ? pool.invokeAll(tasks)
                        : pool.invokeAll(tasks, dice.moment().toNanos(), TimeUnit.NANOSECONDS);
                ledger.require(futures.stream().allMatch(Future::isDone), "invokeAll returned an open future");
            }
        } catch (InterruptedException | ExecutionException | TaskRejectedException expected) {
            // Each task still runs at most once.
        }
    }

    /** Sets a periodic task, which ends by throwing, by being cancelled, or with the pool. */
    Future<?> repeat() {
        ledger.uncountable = true;
        long period = 100_000 + dice.moment().toNanos();
        int lastRun = 1 + dice.below(6);
        AtomicLong runs = new AtomicLong();
        AtomicBoolean inside = new AtomicBoolean();
        long began = System.nanoTime();
        Place place = views.place();
        Runnable body = () -> {
            if (!ledger.isRunningHandBacks()) {
                ledger.require(!inside.getAndSet(true), "two runs of a periodic task overlapped");
                place.enter("a periodic task").run();
                long run = runs.incrementAndGet();
                ledger.require(System.nanoTime() - began >= run * period, "a periodic task ran early");
                ledger.require(run <= lastRun, "a periodic task ran after it threw");
                inside.set(false);
                if (run == lastRun) {
                    throw new Mischief(null);
                }
            }
        };
        Submitter view = sometimes(Move.KEYS, 2) ? place.view().withKey(dice.of(round.keys)) : place.view();
        try {
            Future<?> future = dice.oneIn(2)
                    ? view.scheduleAtFixedRate(body, period, period, TimeUnit.NANOSECONDS)
                    : view.scheduleWithFixedDelay(body, period, period, TimeUnit.NANOSECONDS);
            ledger.mustEnd.add(future);
            return future;
        } catch (TaskRejectedException refusal) {
            ledger.refusals.increment();
            return null;
        }
    }

    Future<?> loop() {
        ledger.uncountable = true;
        int size = dice.of(0, 1, 10, 5_000);
        int failsAt = sometimes(Move.THROWING, 4) ? dice.below(size + 1) : -1;
        Place place = views.place();
        Bulk bulk = ledger.newBulk(size, place);
        try {
            bulk.loop = place.view().forEach(0, size, index -> {
                bulk.visit(index);
                if (index == failsAt) {
                    throw new Mischief(null);
                }
            });
            ledger.acceptances.increment();
        } catch (TaskRejectedException refusal) {
            ledger.refusals.increment();
        }
        return bulk.loop;
    }

    /** Submits up to {@code most} bare tasks as fast as it can, and stops at the first refusal. */
    void flood(int most) {
        Place place = views.place();
        int size = 1 + dice.below(place.group() == null ? most : Math.min(most, mostInGroup(place.group())));
        Bulk bulk = ledger.newBulk(size, place);
        Submitter view = place.view().withPriority(views.priority());
        IntFunction<Runnable> tasks = bulk::task;
        if (actor >= 0 && sometimes(Move.KEYS, 4)) {
            view = view.withKey(dice.of(round.keys));
            tasks = bulk::orderedTask;
        }
        int accepted = 0;
        try {
            if (dice.oneIn(3)) {
                view.executeAll(IntStream.range(0, size).mapToObj(tasks).toList());
                accepted = size;
            }
            for (; accepted < size; accepted++) {
                view.execute(tasks.apply(accepted));
            }
        } catch (BatchRejectedException refusal) {
            accepted = refusal.acceptedCount();
            ledger.refusals.add(refusal.rejected().size());
        } catch (TaskRejectedException refusal) {
            ledger.refusals.increment();
        }
        bulk.accepted = accepted;
    }

    /** A rate or a small queue would make a large flood fill the whole run. */
    private int mostInGroup(WatchedGroup watched) {
        return round.allows(Move.RATES)
                        || watched.group.config().queueCapacity().orElse(1024) < 1024
                ? 40
                : 4_000;
    }
}
