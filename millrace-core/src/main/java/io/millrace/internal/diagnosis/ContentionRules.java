package io.millrace.internal.diagnosis;

import static io.millrace.internal.evidence.History.mostly;
import static io.millrace.internal.evidence.History.rise;
import static io.millrace.internal.evidence.Text.count;
import static io.millrace.internal.evidence.Text.time;

import io.millrace.Finding.Kind;
import io.millrace.internal.diagnosis.Draft.Role;
import io.millrace.internal.evidence.Activity;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Sample;
import io.millrace.internal.evidence.Stacks;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.evidence.ThreadFacts;
import io.millrace.internal.evidence.ThreadSnapshot;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The rules about workers that stand in line for one thing.
 *
 * @param lastLine the line at a resource pool that the present backlog last caused
 */
record ContentionRules(PoolFacts pool, Stacks stacks, LineWatch.@Nullable Seen lastLine, List<Draft> found) {
    /** A shorter line at a resource pool only keeps that busy, unless tasks suffer for it. */
    private static final int LONG_LINE = 4;

    void apply() {
        List<Sample> span = pool.history().covering(pool.times().steady());
        if (!span.isEmpty()) {
            locks(span);
            resources(span);
        }
    }

    private void locks(List<Sample> span) {
        if (span.stream().anyMatch(sample -> sample.workers().atLocks() < 2)) {
            return;
        }
        int busy = pool.busyWorkers().size();
        Map<String, List<ThreadFacts>> lines = pool.busyWorkers().stream()
                .filter(worker -> worker.activity() == Activity.AT_LOCK && worker.lock() != null)
                .collect(Collectors.groupingBy(worker -> Objects.requireNonNull(worker.lock())));
        lines.forEach((lock, line) -> {
            boolean moves = line.stream().noneMatch(worker -> worker.standsStill(pool.times()));
            if (moves && line.size() >= 2 && 4 * line.size() >= busy && !lock.startsWith(ThreadSnapshot.INTERNAL)) {
                List<ThreadSnapshot> threads = stacks.withOwners(line);
                String what = " stand in line for " + Text.printable(lock)
                        + threads.get(0).where() + ".";
                found.add(line(Kind.LOCK_CONTENTION, line.size(), busy, what)
                        .about(lock)
                        .time("seenFor", rise(span, Sample::at))
                        .threads(threads)
                        .accountingFor(line)
                        .remedy("More threads will not help. Hold the lock for less, and never across I/O; split it;"
                                + " or order these tasks with withKey, so that they wait without a thread."));
            }
        });
    }

    private Draft line(Kind kind, int length, int busy, String what) {
        int all = pool.stats().busyThreads();
        boolean virtual = pool.busyWorkers().stream().anyMatch(ThreadFacts::isVirtual);
        String among = !virtual
                ? count(busy, "busy worker")
                : all > busy + busy / 8
                        ? "the " + busy + " longest-running of " + count(all, "task")
                        : count(busy, "running task");
        return new Draft(kind, length + " of " + among + what)
                .role(Role.BOTTLENECK)
                .role(Role.SLOWS_TASKS)
                .figure("waiting", length)
                .figure("busy", busy);
    }

    private void resources(List<Sample> span) {
        boolean tasksSuffer = pool.history().stalled
                || found.stream()
                        .anyMatch(draft ->
                                draft.is(Role.QUEUEING) || draft.is(Role.SLOWNESS) || draft.kind == Kind.STUCK_TASK);
        if (!tasksSuffer
                && !mostly(
                        span,
                        sample -> isLong(
                                sample.workers().mayBorrow(), sample.workers().seen()))) {
            return;
        }
        List<ResourceLine> lines = ResourceLine.among(pool.busyWorkers(), stacks);
        for (ResourceLine line : lines) {
            if (tasksSuffer || isLong(line.length(), line.busy())) {
                Draft draft =
                        resource(line, " stand in line for " + line.resource().describe() + ".");
                draft.accountsFor.addAll(line.workers());
                found.add(draft);
            }
        }
        if (lines.isEmpty()
                && tasksSuffer
                && lastLine != null
                && pool.busyWorkers().size() <= lastLine.line().busy()) {
            Draft draft = resource(
                    lastLine.line(),
                    " stood in line for " + lastLine.line().resource().describe() + ", " + time(lastLine.ago())
                            + " ago. The pool has since held back threads, which would only join them.");
            draft.accountsFor.clear(); // Those threads have gone on to other tasks.
            found.add(draft);
        }
    }

    private static boolean isLong(int length, int busy) {
        return length >= LONG_LINE && 2 * length > busy;
    }

    private Draft resource(ResourceLine line, String what) {
        int past = line.busy() - line.length();
        boolean standsStill = line.standingFor() >= pool.times().trend() || pool.history().stalled;
        String lent = "the number that it lends" + holders(past);
        Function<Remedies, String> remedy = remedies -> {
            List<String> others = remedies.othersInLineAt(line.resource());
            if (past == 0 && standsStill) {
                return "No worker here holds what they wait for. Look for code that borrows and does not give back, or"
                        + " that borrows a second while it holds the first. More threads will not help.";
            }
            // The workers of one workload hold only its share, so they do not show how many are lent.
            String limit = others.isEmpty()
                    ? remedies.limitTo(pool.group(), lent)
                    : "they share it with " + String.join(" and ", others) + ", so put all that use it in one group,"
                            + " or in groups whose limits add up to the number that it lends";
            return "More threads will not help. Have these tasks wait without a thread: " + limit
                    + ". For more throughput, hold each for less, or lend more.";
        };
        return line(Kind.RESOURCE_CONTENTION, line.length(), line.busy(), what)
                .about(line.resource().name())
                .threads(line.shown())
                .remedy(remedy);
    }

    /** The samples give a steadier figure than one moment does, if they show the line. */
    private String holders(int pastTheLine) {
        int[] past = pool.history().recent(pool.times().trend()).stream()
                .filter(sample -> sample.workers().mayBorrow() >= 2)
                .mapToInt(sample -> sample.workers().seen() - sample.workers().mayBorrow())
                .sorted()
                .toArray();
        int usual = past.length > 2 ? past[past.length / 2] : pastTheLine;
        return usual > 0 ? " (about " + usual + ", if it serves all the workers that are not in line)" : "";
    }
}
