package io.millrace.internal.inspect;

import io.millrace.ListedTask;
import io.millrace.ListedTask.State;
import io.millrace.Priority;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.Groups;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.Origin;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.time.Timer;
import io.millrace.internal.time.Timers;
import io.millrace.internal.worker.RunQueues;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Lists a pool's running and waiting tasks and its timers, and cancels one of them. Any thread may call any method. */
public final class TaskLister {
    private static final int MOST = 10_000;

    private final PoolContext context;
    private final RunQueues queues;
    private final Groups groups;
    private final Timers timers;
    private final TaskStore stores;
    private final RunningTasks running;
    private final Function<Priority, Origin> bareOrigins;
    private final TaskIds ids = new TaskIds();

    private record Candidate(
            TaskStore.Waiting task, @Nullable Group group, int order) {}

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

    /**
     * Makes a lister.
     *
     * @param stores where tasks wait, other than the timers and the groups
     * @param bareOrigins gives the origin of a task that was queued with no job
     */
    public TaskLister(
            PoolContext context,
            RunQueues queues,
            Groups groups,
            Timers timers,
            TaskStore stores,
            DiagnosisSampler sampler,
            Function<Priority, Origin> bareOrigins) {
        this.context = context;
        this.queues = queues;
        this.timers = timers;
        this.stores = stores;
        this.groups = groups;
        running = new RunningTasks(groups, stores, sampler);
        this.bareOrigins = bareOrigins;
    }

    public List<ListedTask> list(int limit) {
        if (limit < 1 || limit > MOST) {
            throw new IllegalArgumentException("limit is " + limit + ", but must be from 1 to " + MOST);
        }
        // Against the order in which a task moves, so that one which moves on meanwhile is at worst left out.
        List<SeenTask> all = new ArrayList<>(running.longest(limit));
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
        boolean cancelled = handle != null && handle.cancel();
        if (cancelled && handle instanceof TaskHandle.InGroup) {
            ids.forget(id); // It would go on to the next submission of the same object.
        }
        return cancelled;
    }

    private ListedTask finish(SeenTask task) {
        boolean scheduled = task.state() == State.SCHEDULED;
        Duration time = Duration.ofNanos(Math.max(0, task.nanos()));
        return new Listed(
                ids.idOf(task.handle()),
                task.state(),
                context.name,
                task.name(),
                task.priority(),
                Optional.ofNullable(task.group()),
                scheduled ? Duration.ZERO : time,
                scheduled ? time : Duration.ZERO,
                Optional.ofNullable(task.timer())
                        .map(Timer::periodNanos)
                        .filter(period -> period > 0)
                        .map(Duration::ofNanos),
                Optional.ofNullable(task.thread()).map(Thread::getName),
                task.handle().isCancellable());
    }

    private List<SeenTask> waiting(int limit) {
        Comparator<Candidate> oldestFirst = Comparator.comparingLong(
                        (Candidate candidate) -> -candidate.task().nanos())
                .thenComparingInt(Candidate::order);
        PriorityQueue<Candidate> youngestFirst = new PriorityQueue<>(oldestFirst.reversed());
        AtomicInteger order = new AtomicInteger();
        BiPredicate<TaskStore.Waiting, @Nullable Group> visitor = (task, group) -> {
            if (youngestFirst.size() == limit
                    && task.nanos() <= youngestFirst.element().task().nanos()) {
                return false;
            }
            if (!(task.entry() instanceof Job<?> job) || job.isUnstarted()) {
                youngestFirst.add(new Candidate(task, group, order.incrementAndGet()));
                if (youngestFirst.size() > limit) {
                    youngestFirst.remove();
                }
            }
            return true;
        };
        long now = System.nanoTime();
        for (Group group : groups.all()) {
            group.queue.forEachWaiting(now, task -> visitor.test(task, group));
        }
        stores.forEachWaiting(now, task -> visitor.test(task, null));
        IdentityHashMap<Object, Integer> copies = new IdentityHashMap<>();
        return youngestFirst.stream()
                .sorted(oldestFirst)
                .map(candidate -> waiting(candidate.task(), candidate.group(), copies))
                .toList();
    }

    private SeenTask waiting(TaskStore.Waiting task, @Nullable Group group, IdentityHashMap<Object, Integer> copies) {
        Object entry = task.entry();
        if (entry instanceof Job<?> job) {
            return SeenTask.of(job, State.WAITING, task.nanos());
        }
        int copy = copies.merge(entry, 1, Integer::sum);
        TaskHandle handle;
        if (Tasks.hidesItsFuture(entry instanceof Tasks.Wrapper wrapper ? wrapper.userTask() : entry)
                || (group == null && task.laneIndex() < 0)) {
            handle = new TaskHandle.OutOfReach(System.identityHashCode(entry), copy);
        } else if (group != null) {
            handle = new TaskHandle.InGroup(group, task.priority(), new WeakIdentity<>((Runnable) entry), copy);
        } else {
            handle = new TaskHandle.InLane(queues.of(task.priority()), task.laneIndex(), bareOrigins);
        }
        return new SeenTask(
                handle,
                State.WAITING,
                Tasks.nameOf(entry),
                task.priority(),
                SeenTask.nameOf(group),
                task.nanos(),
                null,
                null);
    }

    private static SeenTask scheduled(Timer timer) {
        return new SeenTask(
                new TaskHandle.OfFuture(timer.future()),
                State.SCHEDULED,
                timer.taskName(),
                timer.origin().options.priority,
                timer.origin().groupName(),
                timer.getDelay(TimeUnit.NANOSECONDS),
                timer,
                null);
    }
}
