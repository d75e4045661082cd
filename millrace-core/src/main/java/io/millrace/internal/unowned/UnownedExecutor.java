package io.millrace.internal.unowned;

import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks on a pool, with a shutdown that concerns those tasks alone. Each task has a {@link Ticket} on the
 * {@link Roster} until it ends. The executor also counts as shut down once the pool is.
 */
public final class UnownedExecutor implements ScheduledExecutorService, AutoCloseable {
    private static final System.Logger LOG = System.getLogger("io.millrace");

    /** The names that the pool would give the tasks: a lambda's is cut short of the address that ends it. */
    private static final ClassValue<String> TASK_NAMES = new ClassValue<>() {
        @Override
        protected String computeValue(Class<?> type) {
            return type.getName().replaceFirst("(?<=\\$\\$Lambda).*", "");
        }
    };

    private final TaskPool pool;
    private final Roster roster;

    /** Creates an open executor that runs its tasks on {@code pool}. */
    public UnownedExecutor(TaskPool pool, Lender lender) {
        this.pool = pool;
        this.roster = new Roster(pool, lender);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // There is none.
    public void execute(Runnable task) {
        Ticket ticket = Ticket.once(roster, task);
        this.<@Nullable Future<?>>send(task, ticket, view -> {
            view.execute(StandIns.executing(task, ticket));
            return null;
        });
    }

    @Override
    public <T extends @Nullable Object> Future<T> submit(Callable<T> task) {
        return submitAs(task, task);
    }

    @Override
    public Future<?> submit(Runnable task) {
        return submitAs(task, Executors.callable(task));
    }

    @Override
    public <T extends @Nullable Object> Future<T> submit(Runnable task, T result) {
        return submitAs(task, Executors.callable(task, result));
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
        Ticket ticket = Ticket.once(roster, task);
        return timer(ticket, send(task, ticket, view -> view.schedule(ticket::run, delay, unit)));
    }

    @Override
    public <T extends @Nullable Object> ScheduledFuture<T> schedule(Callable<T> task, long delay, TimeUnit unit) {
        Ticket ticket = Ticket.calling(roster, task);
        Callable<T> standIn = ticket::call;
        return timer(ticket, send(task, ticket, view -> view.schedule(standIn, delay, unit)));
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long initialDelay, long period, TimeUnit unit) {
        Ticket ticket = Ticket.periodic(roster, task);
        return timer(
                ticket, send(task, ticket, view -> view.scheduleAtFixedRate(ticket::run, initialDelay, period, unit)));
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long initialDelay, long delay, TimeUnit unit) {
        Ticket ticket = Ticket.periodic(roster, task);
        return timer(
                ticket,
                send(task, ticket, view -> view.scheduleWithFixedDelay(ticket::run, initialDelay, delay, unit)));
    }

    @Override
    public <T extends @Nullable Object> List<Future<T>> invokeAll(Collection<? extends Callable<T>> tasks)
            throws InterruptedException {
        List<Future<T>> futures = new ArrayList<>();
        try {
            for (Callable<T> task : List.copyOf(tasks)) {
                futures.add(submitInterruptibly(task));
            }
            for (Future<T> future : futures) {
                awaitDone(future);
            }
            return futures;
        } catch (InterruptedException | RuntimeException | Error e) {
            futures.forEach(future -> future.cancel(true));
            throw e;
        }
    }

    @Override
    public <T extends @Nullable Object> List<Future<T>> invokeAll(
            Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit) throws InterruptedException {
        try (Invocation<T> invocation = new Invocation<>(tasks)) {
            return pool.invokeAll(invocation.standIns(), timeout, unit);
        }
    }

    @Override
    public <T extends @Nullable Object> T invokeAny(Collection<? extends Callable<T>> tasks)
            throws InterruptedException, ExecutionException {
        try (Invocation<T> invocation = new Invocation<>(tasks)) {
            return pool.invokeAny(invocation.standIns());
        }
    }

    @Override
    public <T extends @Nullable Object> T invokeAny(
            Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        try (Invocation<T> invocation = new Invocation<>(tasks)) {
            return pool.invokeAny(invocation.standIns(), timeout, unit);
        }
    }

    @Override
    public void shutdown() {
        roster.close().forEach(Ticket::drain);
    }

    @Override
    public List<Runnable> shutdownNow() {
        List<Ticket> tickets = roster.close();
        // First, or a submitter that waits for room could take the place of a task that has just been handed back.
        tickets.forEach(Ticket::refuseIfNotAccepted);
        List<Runnable> notStarted = new ArrayList<>();
        for (Ticket ticket : tickets) {
            Runnable work = ticket.handBack();
            if (work != null) {
                notStarted.add(work);
            }
        }
        // Only now, or a worker freed by its interrupt would start a task that is about to be handed back.
        tickets.forEach(Ticket::interrupt);
        return notStarted;
    }

    /** As {@link TaskPool#close()}, for this executor's tasks. From JDK 19 on, it is {@code ExecutorService}'s too. */
    @Override
    public void close() {
        List<Ticket> tickets = roster.close();
        tickets.forEach(Ticket::drain);
        warn(tickets.stream().filter(Ticket::cancelIfNotDue).count(), "timers cancelled before they were due");
        if (tickets.stream().anyMatch(ticket -> ticket.isRunBy(Thread.currentThread()))) {
            return;
        }
        boolean interrupted = false;
        while (!isTerminated()) {
            try {
                if (!roster.awaitTermination(Long.MAX_VALUE)) {
                    abandonRest("a task called System.exit");
                    break;
                }
            } catch (InterruptedException e) {
                interrupted = true;
                abandonRest("the caller was interrupted");
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void abandonRest(String why) {
        List<Runnable> notStarted = shutdownNow();
        warn(notStarted.size(), "tasks abandoned because " + why);
        for (Runnable task : notStarted) {
            if (task instanceof Future<?> future) {
                future.cancel(false);
            }
        }
    }

    @Override
    public boolean isShutdown() {
        return roster.isShutdown();
    }

    @Override
    public boolean isTerminated() {
        return roster.isTerminated();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        return roster.awaitTermination(unit.toNanos(timeout));
    }

    @Override
    public String toString() {
        String state = isTerminated() ? "terminated" : isShutdown() ? "shut down" : "running";
        return "UnownedExecutor[" + pool.config().name() + ", " + state + "]";
    }

    private <T extends @Nullable Object> Future<T> submitInterruptibly(Callable<T> task) throws InterruptedException {
        try {
            return submit(task);
        } catch (TaskRejectedException refusal) {
            if (refusal.reason() == TaskRejectedException.Reason.INTERRUPTED && Thread.interrupted()) {
                throw new InterruptedException();
            }
            throw refusal;
        }
    }

    private <T extends @Nullable Object> Future<T> submitAs(Object task, Callable<T> work) {
        Ticket ticket = Ticket.calling(roster, work);
        Callable<T> standIn = new StandIns.Calling<>(ticket);
        return new TicketFuture<>(ticket, send(task, ticket, view -> view.submit(standIn)));
    }

    private <F extends @Nullable Future<?>> F send(Object task, Ticket ticket, Function<Submitter, F> submission) {
        String name = TASK_NAMES.get(Objects.requireNonNull(task, "task").getClass());
        roster.enrol(ticket);
        F future;
        try {
            future = submission.apply(pool.withName(name).asPartOf(ticket.droppedSignal()));
        } catch (RuntimeException | Error e) {
            ticket.release();
            throw e;
        }
        ticket.admit(future);
        return future;
    }

    private static <T extends @Nullable Object> ScheduledFuture<T> timer(Ticket ticket, ScheduledFuture<T> future) {
        return new TicketFuture.Scheduled<>(ticket, future);
    }

    private static void awaitDone(Future<?> future) throws InterruptedException {
        try {
            future.get();
        } catch (ExecutionException | CancellationException expected) {
            // The caller is given the future, which holds the outcome.
        }
    }

    private void warn(long count, String what) {
        if (count > 0) {
            LOG.log(
                    Level.WARNING,
                    "Closing an unowned executor of pool '" + pool.config().name() + "': " + what + ": " + count);
        }
    }

    /** The tickets of one call that the pool carries out, since only it can bound its own waits. */
    private final class Invocation<T extends @Nullable Object> implements AutoCloseable {
        final List<Ticket> tickets = new ArrayList<>();

        Invocation(Collection<? extends Callable<T>> tasks) {
            for (Callable<T> task : List.copyOf(tasks)) {
                tickets.add(Ticket.calling(roster, task));
            }
        }

        List<Callable<T>> standIns() {
            List<Callable<T>> standIns = new ArrayList<>();
            for (Ticket ticket : tickets) {
                roster.enrol(ticket);
                standIns.add(new StandIns.Calling<>(ticket));
            }
            return standIns;
        }

        @Override
        public void close() {
            tickets.forEach(Ticket::release);
        }
    }
}
