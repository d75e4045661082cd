package io.millrace.internal.task;

import io.millrace.Priority;
import io.millrace.TaskFailure;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.PoolCancellation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that one stop takes before they start. It takes them all, and only then cancels futures, whose callbacks
 * are user code. A pool is often stopped because it holds too much, so a task without a job costs only its entry in the
 * list. The caller must be holding off termination ({@code RunState.hold}).
 */
public final class UnstartedTasks {
    private final PoolContext context;
    private final Function<Priority, Origin> bareOrigins;

    /** Why the tasks are dropped; null if they are handed back. */
    private final @Nullable String dropReason;

    /** Each is either ready to be handed back and counted as that, or {@link Unended}. */
    private final ArrayList<Runnable> taken = new ArrayList<>();

    /** A task that has been taken, and is yet to be ended. */
    private record Unended(
            Origin origin, Object work, @Nullable Job<?> job, Runnable handBack) implements Runnable {
        Unended(Origin origin, Object work, @Nullable Job<?> job) {
            this(origin, work, job, Tasks.handBack(work, job != null && job.isCallable()));
        }

        @Override
        public void run() {
            handBack.run();
        }
    }

    /**
     * @param bareOrigins gives the origin of a task that was queued with no job
     * @param dropReason null to hand the tasks back; otherwise the failure handler is told of each, with this reason
     */
    public UnstartedTasks(PoolContext context, Function<Priority, Origin> bareOrigins, @Nullable String dropReason) {
        this.context = context;
        this.bareOrigins = bareOrigins;
        this.dropReason = dropReason;
    }

    public boolean handsBack() {
        return dropReason == null;
    }

    /** For an entry that has left its queue. One with a key that may not start yet is left to {@code Keys}, which has it too. */
    public void take(Priority priority, Object entry) {
        if (entry instanceof Job<?> job) {
            if (!job.origin.hasKey() || job.nextToRun() == job) {
                withdraw(job);
            }
        } else if (dropReason == null) {
            taken.add(Tasks.handBack(entry, false));
            context.counters.count(Outcome.HANDED_BACK);
        } else {
            taken.add(new Unended(bareOrigins.apply(priority), entry, null));
        }
    }

    /** Takes a job out of wherever it waits, unless it has started. */
    public void withdraw(@Nullable Job<?> job) {
        Object work = job == null ? null : job.work;
        if (job != null && work != null && job.preventStart()) {
            taken.add(new Unended(job.origin, work, job));
        }
    }

    /** For work that needs no ending, and has been counted as handed back. */
    public void addHandedBack(Runnable work) {
        taken.add(work);
    }

    /** Saves the list from growing step by step, which takes much more memory. */
    public void expect(int tasks) {
        taken.ensureCapacity(taken.size() + tasks);
    }

    /** For a caller that has taken the newest first. */
    public void reverse() {
        Collections.reverse(taken);
    }

    /** Ends them in place, so that each job can be collected at once, and gives their work. */
    public List<Runnable> endAll() {
        String why = "Pool " + Text.quote(context.name) + " was stopped before the task started";
        int kept = 0;
        for (int i = 0; i < taken.size(); i++) {
            Runnable entry = taken.get(i);
            if (!(entry instanceof Unended task)) {
                taken.set(kept++, entry);
            } else if (end(task, why)) {
                taken.set(kept++, task.handBack());
            }
        }
        taken.subList(kept, taken.size()).clear();
        return taken;
    }

    /** Returns false if someone else completed its future first. */
    private boolean end(Unended task, String why) {
        Outcome outcome = dropReason == null ? Outcome.HANDED_BACK : Outcome.DROPPED;
        Job<?> job = task.job();
        if (job == null) {
            context.counters.count(outcome);
            Tasks.cancelIfFuture(context.name, task.work());
        } else if (!job.failUnstarted(outcome, new PoolCancellation(why))) {
            return false;
        }
        if (dropReason != null) {
            context.failures.report(
                    task.origin().describe(task.origin().nameOf(task.work())),
                    TaskFailure.Kind.NEVER_STARTED,
                    new CancellationException(dropReason));
        }
        return true;
    }
}
