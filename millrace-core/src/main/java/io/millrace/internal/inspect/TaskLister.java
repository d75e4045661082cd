package io.millrace.internal.inspect;

import io.millrace.ListedTask;
import io.millrace.ListedTask.State;
import io.millrace.Priority;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.evidence.RunTracker;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.evidence.ThreadSnapshot;
import io.millrace.internal.support.RunState;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.Origin;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.time.Timer;
import io.millrace.internal.time.Timers;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Lists a pool's running and waiting tasks and its timers, and cancels one of them. Any thread may call any method. */
public final class TaskLister {
    private static final int MOST = 10_000;

    /** The most stacks that are taken for the sake of names. Further tasks are called after their classes. */
    private static final int MOST_STACKS = 512;

    private final PoolContext context;
    private final RunQueues queues;
    private final Timers timers;
    private final TaskStore stores;
    private final DiagnosisSampler sampler;
    private final Function<Priority, Origin> bareOrigins;
    private final TaskIds ids = new TaskIds();

    /** A task before it has its id. The origin is null for a bare one. */
    private record Seen(
            TaskHandle handle,
            State state,
            String name,
            Priority priority,
            @Nullable Origin origin,
            long nanos,
            @Nullable Timer timer,
            @Nullable Thread thread) {}

    private record Listed(
            long id,
            State state,
            String poolName,
            String taskName,
            Priority priority,
            Optional<String> groupName,
            Duration age,
            Duration dueIn,
            Optional<Duration> period,
            Optional<String> threadName,
            boolean cancellable)
            implements ListedTask {
        @Override
        public String toString() {
            return "Task " + id + ", " + Text.quote(taskName)
                    + groupName.map(group -> " of group " + Text.quote(group)).orElse("") + ", "
                    + switch (state) {
                        case RUNNING -> "has run for " + Text.time(age.toNanos());
                        case WAITING -> "has waited " + Text.time(age.toNanos());
                        case SCHEDULED -> "is due in " + Text.time(dueIn.toNanos());
                    };
        }
    }

    /** {@code bareOrigins} gives the origin of a task that was queued with no job. */
    public TaskLister(
            PoolContext context,
            RunQueues queues,
            Timers timers,
            TaskStore stores,
            DiagnosisSampler sampler,
            Function<Priority, Origin> bareOrigins) {
        this.context = context;
        this.queues = queues;
        this.timers = timers;
        this.stores = stores;
        this.sampler = sampler;
        this.bareOrigins = bareOrigins;
    }

    public List<ListedTask> list(int limit) {
        if (limit < 1 || limit > MOST) {
            throw new IllegalArgumentException("limit is " + limit + ", but must be from 1 to " + MOST);
        }
        // Against the order in which a task moves, so that one which moves on meanwhile is at worst left out.
        List<Seen> all = new ArrayList<>(running(limit));
        all.addAll(open(limit - all.size()));
        all.addAll(waiting(limit));
        timers.soonest(limit).forEach(timer -> all.add(scheduled(timer)));
        ids.expect(all.size());
        Set<TaskHandle> listed = new HashSet<>();
        return all.stream()
                .filter(task -> listed.add(task.handle()))
                .map(this::finish)
                .toList();
    }

    public boolean cancel(long id) {
        TaskHandle handle = ids.find(id);
        return handle != null && handle.cancel();
    }

    private ListedTask finish(Seen task) {
        boolean scheduled = task.state() == State.SCHEDULED;
        Duration time = Duration.ofNanos(Math.max(0, task.nanos()));
        return new Listed(
                ids.idOf(task.handle()),
                task.state(),
                context.name,
                task.name(),
                task.priority(),
                Optional.ofNullable(task.origin()).map(Origin::groupName),
                scheduled ? Duration.ZERO : time,
                scheduled ? time : Duration.ZERO,
                Optional.ofNullable(task.timer())
                        .map(Timer::periodNanos)
                        .filter(period -> period > 0)
                        .map(Duration::ofNanos),
                Optional.ofNullable(task.thread()).map(Thread::getName),
                task.handle().isCancellable());
    }

    private List<Seen> running(int limit) {
        List<Map.Entry<Worker, RunTracker.Run>> runs = sampler.runs().entrySet().stream()
                .sorted(Comparator.comparingLong(run -> run.getValue().since()))
                .limit(limit)
                .toList();
        long now = System.nanoTime();
        Map<Thread, List<StackTraceElement>> stacks = TaskFrames.of(runs.stream()
                .map(Map.Entry::getKey)
                .filter(worker -> worker.taskName == null)
                .map(worker -> worker.thread)
                .filter(Objects::nonNull)
                .limit(MOST_STACKS)
                .toList());
        List<Seen> tasks = new ArrayList<>();
        for (Map.Entry<Worker, RunTracker.Run> run : runs) {
            Seen task = running(run.getKey(), run.getValue(), stacks, now);
            // Asked last, so that all that was read is of the same task.
            if (task != null && run.getKey().picker.finished() == run.getValue().finished()) {
                tasks.add(task);
            }
        }
        return tasks;
    }

    private static @Nullable Seen running(
            Worker worker, RunTracker.Run run, Map<Thread, List<StackTraceElement>> stacks, long now) {
        Thread thread = worker.thread;
        if (thread == null || !worker.holdsTask() || LockSupport.getBlocker(thread) instanceof RunState) {
            return null;
        }
        Job<?> outermost = worker.outermostJob;
        Job<?> job = outermost != null && outermost.runner() == worker ? outermost : null;
        List<StackTraceElement> stack = stacks.getOrDefault(thread, List.of());
        String name = job != null ? job.origin.options.name : null;
        if (name == null && ThreadSnapshot.innermostUserFrame(stack).isPresent()) {
            name = ThreadSnapshot.nameOf(stack);
        } else if (name == null) {
            name = job != null ? Tasks.nameOf(job.work) : "unknown";
        }
        Future<?> future = job == null ? null : futureOf(job);
        return new Seen(
                job == null || future == null || job.isDone() || future.isDone()
                        ? new TaskHandle.OnWorker(worker, run.finished())
                        : new TaskHandle.OfFuture(future),
                State.RUNNING,
                name,
                job != null ? job.origin.options.priority : worker.picker.lastPriority(),
                job != null ? job.origin : null,
                now - run.since(),
                future instanceof Timer timer ? timer : null,
                thread);
    }

    /** A run of a periodic task goes by its schedule, which so has one id throughout. */
    private static Future<?> futureOf(Job<?> job) {
        return job instanceof RichJob<?> rich && rich.schedule() instanceof Future<?> schedule
                ? schedule
                : job.future();
    }

    /** A task of {@code submitAsync} counts as running until its stage completes. */
    private List<Seen> open(int limit) {
        List<TaskStore.Waiting> open = new ArrayList<>();
        stores.forEachOpen(System.nanoTime(), open::add);
        return open.stream()
                .sorted(Comparator.comparingLong(task -> -task.nanos()))
                .limit(limit)
                .map(task -> {
                    Job<?> job = (Job<?>) task.entry();
                    return new Seen(
                            new TaskHandle.OfFuture(job.future()),
                            State.RUNNING,
                            job.origin.nameOf(job.work),
                            task.priority(),
                            job.origin,
                            task.nanos(),
                            null,
                            null);
                })
                .toList();
    }

    private List<Seen> waiting(int limit) {
        record Candidate(TaskStore.Waiting task, int order) {}
        Comparator<Candidate> oldestFirst = Comparator.comparingLong(
                        (Candidate candidate) -> -candidate.task().nanos())
                .thenComparingInt(Candidate::order);
        PriorityQueue<Candidate> youngestFirst = new PriorityQueue<>(oldestFirst.reversed());
        AtomicInteger order = new AtomicInteger();
        stores.forEachWaiting(System.nanoTime(), task -> {
            if (youngestFirst.size() == limit
                    && task.nanos() <= youngestFirst.element().task().nanos()) {
                return false;
            }
            if (!(task.entry() instanceof Job<?> job) || job.isUnstarted()) {
                youngestFirst.add(new Candidate(task, order.incrementAndGet()));
                if (youngestFirst.size() > limit) {
                    youngestFirst.remove();
                }
            }
            return true;
        });
        Map<Integer, Integer> likes = new HashMap<>();
        return youngestFirst.stream()
                .sorted(oldestFirst)
                .map(candidate -> waiting(candidate.task(), likes))
                .toList();
    }

    private Seen waiting(TaskStore.Waiting task, Map<Integer, Integer> likes) {
        Object entry = task.entry();
        if (entry instanceof Job<?> job) {
            Future<?> future = futureOf(job);
            return new Seen(
                    new TaskHandle.OfFuture(future),
                    State.WAITING,
                    job.origin.nameOf(job.work),
                    task.priority(),
                    job.origin,
                    task.nanos(),
                    future instanceof Timer timer ? timer : null,
                    null);
        }
        int hash = System.identityHashCode(entry);
        TaskHandle handle = task.laneIndex() >= 0 && !Tasks.hidesItsFuture(entry)
                ? new TaskHandle.InLane(queues.of(task.priority()), task.laneIndex(), bareOrigins)
                : new TaskHandle.OutOfReach(hash, likes.merge(hash, 1, Integer::sum));
        return new Seen(handle, State.WAITING, Tasks.nameOf(entry), task.priority(), null, task.nanos(), null, null);
    }

    private static Seen scheduled(Timer timer) {
        return new Seen(
                new TaskHandle.OfFuture(timer.future()),
                State.SCHEDULED,
                timer.taskName(),
                timer.origin().options.priority,
                timer.origin(),
                timer.getDelay(TimeUnit.NANOSECONDS),
                timer,
                null);
    }
}
