package io.millrace.cli.threads;

import static java.util.stream.Collectors.groupingBy;

import io.millrace.cli.scenario.Values;
import io.millrace.cli.threads.PoolReport.Finding;
import io.millrace.cli.threads.PoolReport.Kind;
import io.millrace.cli.threads.PoolReport.Place;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** One pool through several dumps. A finding needs every sample to agree, since wrong advice is worse than none. */
final class SampledPool {
    private final String name;
    private final PoolType type;
    private final List<List<SampledThread>> samples;
    private final List<SampledThread> now;
    private final ThreadDump latest;
    private final String span;

    /** There is a sample of the pool's threads for each dump, and the last is not empty. */
    SampledPool(String name, PoolType type, List<List<SampledThread>> samples, List<ThreadDump> dumps) {
        this.name = name;
        this.type = type;
        this.samples = samples;
        now = samples.get(samples.size() - 1);
        latest = dumps.get(dumps.size() - 1);
        span = samples.size() + " samples over " + Values.showTime((double) (latest.nanoTime - dumps.get(0).nanoTime));
    }

    PoolReport report(boolean judge) {
        List<SampledThread> working = working(now);
        int computing = (int) working.stream()
                .filter(thread -> Activity.of(thread) == Activity.COMPUTING)
                .count();
        Optional<Finding> finding = judge ? stuck().or(this::queueing).or(this::saturated) : Optional.empty();
        return new PoolReport(
                name,
                type.label,
                computing,
                working.size() - computing,
                now.size() - working.size(),
                Places.of(working),
                deadlock(now, latest).or(() -> finding).stream().toList());
    }

    /** Shows every deadlocked thread, since the other half of a cycle may be outside these. */
    static Optional<Finding> deadlock(List<SampledThread> threads, ThreadDump dump) {
        long count = threads.stream().filter(SampledThread::deadlocked).count();
        if (count == 0) {
            return Optional.empty();
        }
        List<Place> places = Places.of(
                dump.threads.stream().filter(SampledThread::deadlocked).toList());
        return Optional.of(new Finding(
                Kind.DEADLOCK,
                "CRITICAL",
                count + (count == 1 ? " thread is" : " threads are")
                        + " in a cycle of locks, each held by a thread that waits for the next, at "
                        + places.get(0).at() + ".",
                "Only a restart frees them. Then take these locks in the same order everywhere.",
                places));
    }

    private Optional<Finding> stuck() {
        if (!neverIdle() || !now.stream().allMatch(this::hasNotMoved)) {
            return Optional.empty();
        }
        List<SampledThread> waiting = now.stream().filter(this::waitsOnOthers).toList();
        if (waiting.size() < now.size()
                || !(type.servesRequests() || sharesATask() || now.stream().allMatch(this::cannotBeResting))) {
            return Optional.empty();
        }
        SampledThread typical = mostCrowded(now).get(0);
        Activity activity = Activity.of(typical);
        String remedy = switch (activity) {
            case FUTURE, JOINING ->
                "If the tasks that they wait for are queued on this same pool, those can never start: run them on"
                        + " another pool, or chain them with thenCompose. Otherwise give the wait a time limit.";
            case IO -> "See why the other side does not answer, and give the call a timeout.";
            case LOCK, PERMIT, CONNECTION ->
                "Find what holds it and has not given it back. More threads would only wait too.";
            default ->
                "Find what should wake them, and give the wait a time limit. If these tasks are meant to wait so long, nothing is wrong.";
        };
        return finding(Kind.STUCK, "No thread moved in " + span + ": " + doing(mostCrowded(now)), remedy, now);
    }

    /** A sleep ends by itself, and a consumer with no input is at rest. */
    private boolean waitsOnOthers(SampledThread thread) {
        Activity activity = Activity.of(thread);
        return activity != Activity.COMPUTING && activity != Activity.SLEEPING && !isResting(thread);
    }

    /** A request is never a consumer, so there a queue is something that it borrows from. */
    private boolean isResting(SampledThread thread) {
        return !type.servesRequests() && Activity.of(thread) == Activity.INPUT;
    }

    /** A lone thread may live to read one socket or await one signal, but none lives to wait like this. */
    private boolean cannotBeResting(SampledThread thread) {
        Activity activity = Activity.of(thread);
        return activity == Activity.LOCK
                || activity == Activity.CONNECTION
                || (activity == Activity.FUTURE && thread.state().equals("WAITING") && noOtherPoolWorks());
    }

    private boolean noOtherPoolWorks() {
        return latest.threads.stream()
                .filter(thread -> !now.contains(thread))
                .noneMatch(thread -> PoolType.of(thread)
                        .filter(other -> !other.isIdle(thread))
                        .isPresent());
    }

    private boolean hasNotMoved(SampledThread thread) {
        return samples.stream()
                .allMatch(sample -> sample.stream()
                        .anyMatch(earlier -> earlier.id() == thread.id() && thread.hasNotRunSince(earlier)));
    }

    private Optional<Finding> queueing() {
        List<SampledThread> line =
                mostCrowded(working(now).stream().filter(this::isInLine).toList());
        if (line.isEmpty()) {
            return Optional.empty();
        }
        SampledThread first = line.get(0);
        for (List<SampledThread> sample : samples) {
            List<SampledThread> working = working(sample);
            long waiting = working.stream()
                    .filter(thread -> isInLine(thread) && thread.place().equals(first.place()))
                    .count();
            if (waiting < 2 || 2 * waiting < working.size()) {
                return Optional.empty();
            }
        }
        String remedy = Activity.of(first) == Activity.LOCK
                ? "Do less while holding that lock, above all I/O, or split it. More threads would only lengthen the line."
                : "Hold it for less time, or allow more at once if what is behind it can take them. More threads would"
                        + " only lengthen the line; limit how many of these tasks run at once, so that they leave threads for other work.";
        return finding(Kind.QUEUEING, "Threads stood in line in all " + span + ": " + doing(line), remedy, line);
    }

    private boolean isInLine(SampledThread thread) {
        return Activity.of(thread).isLine()
                || (type.servesRequests()
                        && thread.state().endsWith("WAITING")
                        && Activity.of(thread) == Activity.INPUT);
    }

    private Optional<Finding> saturated() {
        boolean grew = now.size() > samples.get(0).size();
        if (!neverIdle()
                || grew
                || now.stream().anyMatch(this::isResting)
                || !(type.servesRequests() || sharesATask())) {
            return Optional.empty();
        }
        List<SampledThread> all = samples.stream().flatMap(List::stream).toList();
        List<SampledThread> waiting = all.stream()
                .filter(thread -> !Set.of(Activity.COMPUTING, Activity.JOINING).contains(Activity.of(thread)))
                .toList();
        boolean computes = 2 * waiting.size() <= all.size();
        // Computing on every thread is what a batch is for.
        if ((computes && !type.servesRequests()) || all.stream().anyMatch(this::isResting)) {
            return Optional.empty();
        }
        String cure = computes
                ? "The threads mostly compute, so more of them help only if cores are idle: profile the code, or add cores."
                : type == PoolType.FORK_JOIN
                        ? "A ForkJoinPool is sized for computing: run these waits on an executor of their own."
                        : "The threads mostly wait: shorten that wait, or raise " + type.sizeSetting
                                + " if what they wait for can take more.";
        return finding(
                Kind.SATURATED,
                "No thread was idle in " + span + ", so at its maximum size the pool makes new work wait: "
                        + doing(mostCrowded(now)),
                cure
                        + (type.servesRequests()
                                ? ""
                                : " If this is a batch, or the tasks are loops that never end, nothing is wrong."),
                now);
    }

    private boolean neverIdle() {
        return samples.stream()
                .allMatch(sample -> !sample.isEmpty() && sample.stream().noneMatch(type::isIdle));
    }

    /** Threads that each keep to a job of their own, as a lone thread does, were most likely started for it. */
    private boolean sharesATask() {
        return samples.stream()
                .anyMatch(sample ->
                        sample.stream().map(SampledThread::task).distinct().count() < sample.size());
    }

    private List<SampledThread> working(List<SampledThread> sample) {
        return sample.stream().filter(thread -> !type.isIdle(thread)).toList();
    }

    private static List<SampledThread> mostCrowded(List<SampledThread> threads) {
        return threads.stream()
                .collect(groupingBy(thread -> List.of(Activity.of(thread), thread.place())))
                .values()
                .stream()
                .max(Comparator.comparingInt(List::size))
                .orElse(List.of());
    }

    private String doing(List<SampledThread> same) {
        return same.size() + " of " + now.size() + (same.size() == 1 ? " is " : " are ")
                + Activity.of(same.get(0)).words + " at " + same.get(0).place() + ".";
    }

    /** Adds whoever holds a monitor that these threads want. */
    private Optional<Finding> finding(Kind kind, String summary, String remedy, List<SampledThread> threads) {
        Set<String> wanted = threads.stream().map(SampledThread::wanted).collect(Collectors.toSet());
        List<Place> places = new ArrayList<>(Places.of(threads));
        latest.threads.stream()
                // A thread in Object.wait is listed as holding the monitor that it has let go.
                .filter(thread -> !thread.has("java.lang.Object.wait")
                        && thread.held().stream().anyMatch(wanted::contains))
                .forEach(holder -> places.add(
                        Math.min(1, places.size()),
                        new Place(
                                "holding the lock, " + Activity.of(holder).words,
                                holder.place(),
                                List.of(holder.name()),
                                holder.frames())));
        return Optional.of(new Finding(kind, "WARNING", summary, remedy, places));
    }
}
