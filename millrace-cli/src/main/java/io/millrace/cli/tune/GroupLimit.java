package io.millrace.cli.tune;

import static io.millrace.cli.scenario.Values.threeFigures;

import io.millrace.cli.scenario.GroupSettings;
import io.millrace.cli.scenario.Resource;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.trial.Figures;
import io.millrace.cli.trial.Result;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** The search for one group's limit: where it stands, and what the runs so far have shown of it. */
final class GroupLimit {
    private final GroupSettings given;
    private final Workload workload;
    private final Goal goal;
    final GroupLoad load;

    /** More than this is never tried, for the reason in {@link #bound}. */
    private final int most;

    private final String bound;

    /** An adaptive limit looks after itself. */
    private final boolean adaptive;

    /** What it should be if nothing fails. */
    private final int wanted;

    private int limit;

    /** The most that have run at once with no failure, and the fewest with one. */
    private int safe;

    private int tooMany = Integer.MAX_VALUE;

    /** {@code first} is a run with the groups as they were given. */
    GroupLimit(GroupSettings given, Workload workload, Goal goal, Result first, int mostThreads) {
        this.given = given;
        this.workload = workload;
        this.goal = goal;
        load = GroupLoad.of(workload, first, given::holds);
        adaptive = given.config().adaptiveMinimum().isPresent();
        OptionalInt stated = given.config().limit();
        int byThreads = given.config().virtualThreads() ? GroupSettings.MAX_LIMIT : mostThreads;
        Optional<Resource> resource =
                onlyResource().filter(used -> used.usefulCalls().isPresent());
        int calls = resource.map(used -> callsAt(used, first)).orElse(GroupSettings.MAX_LIMIT);
        // A task takes its connection only after computing, so a few more tasks than calls may be needed to use them
        // all.
        int byResource = (int) Math.min(
                GroupSettings.MAX_LIMIT,
                Math.max(calls, calls * load.mean() / Math.max(1e-9, load.mean() - load.computing())));
        most = adaptive ? stated.orElseThrow() : Math.min(stated.orElse(byThreads), byResource);
        bound = resource.isPresent() && most == byResource
                ? resource.get().name() + " gets no more done past "
                        + resource.get().usefulCalls().orElseThrow() + " calls at once"
                : stated.isPresent() ? "the scenario states that limit" : "no more threads are allowed";
        limit = adaptive ? most : Math.min(most, resource.isPresent() ? calls : stated.orElse(load.roomy()));
        wanted = limit;
        learn(first, stated.orElse(Integer.MAX_VALUE));
    }

    /** The resource that all its classes use, if there is one. */
    private Optional<Resource> onlyResource() {
        List<Integer> used = workload.classes().stream()
                .filter(given::holds)
                .map(TaskClass::resource)
                .distinct()
                .toList();
        return used.size() == 1 && used.get(0) != TaskClass.NO_RESOURCE
                ? Optional.of(workload.resources().get(used.get(0)))
                : Optional.empty();
    }

    /** Groups that share a resource divide its calls by their loads. */
    private int callsAt(Resource resource, Result first) {
        int index = workload.resources().indexOf(resource);
        double all =
                GroupLoad.of(workload, first, type -> type.resource() == index).mean();
        double share = all > 0 ? load.mean() / all : 1;
        return (int) Math.max(1, Math.floor(resource.usefulCalls().orElseThrow() * share + 1e-6));
    }

    GroupSettings settings() {
        return adaptive ? given : given.withLimit(limit);
    }

    /** The threads that it takes from the pool if what it calls hangs. */
    int threads() {
        return given.config().virtualThreads() ? 0 : limit;
    }

    int limit() {
        return limit;
    }

    /** The user's code may call something that takes only so many at once, so no limit is advised untried. */
    boolean isUntried() {
        return !adaptive && limit > safe && hasCode();
    }

    /** Moves the limit after a run at the workload's rate, and returns whether it moved. */
    boolean adjustTo(Attempt attempt) {
        int before = limit;
        learn(attempt.result(), limit);
        if (!adaptive && limit == before && !attempt.met() && heldBack(attempt.result())) {
            limit = Math.min(Math.min(most, 2 * limit), limit + Math.max(0, tooMany - limit) / 2);
        }
        return limit != before;
    }

    /** After failures have pushed it down, tries for headroom halfway back to them. */
    void aimHigher() {
        if (hasCode() && limit <= safe && limit < wanted) {
            limit = Math.min(wanted, limit + Math.max(0, tooMany - limit) / 2);
        }
    }

    private boolean hasCode() {
        return workload.classes().stream().anyMatch(type -> given.holds(type) && type.code() != null);
    }

    /** Takes in a run whose burst filled the limit. */
    void adjustToCrowd(Result result) {
        int tried = limit;
        learn(result, tried);
        if (limit == tried && tried < tooMany) {
            safe = Math.max(safe, tried);
        }
    }

    /** Falls back to what is known to work, when the budget allows no more trying. */
    void settle() {
        if (isUntried()) {
            limit = Math.max(1, safe);
        }
    }

    private void learn(Result result, int limitThen) {
        List<Figures> own = figures(result);
        if (own.stream().allMatch(figures -> figures.failed() == 0)) {
            int ran = own.stream().mapToInt(Figures::peakRunning).max().orElse(0);
            safe = ran < tooMany ? Math.max(safe, ran) : safe;
            return;
        }
        tooMany = Math.min(tooMany, Math.min(limitThen, mostAtOnce(own)));
        safe = safe < tooMany ? safe : 0;
        if (!adaptive && limit >= tooMany) {
            // What a back end served at once while it turned the rest away is close to its limit.
            double served = own.stream()
                    .filter(figures -> figures.completed() > 0)
                    .mapToDouble(figures -> figures.throughput() * figures.meanRunMillis() / 1000)
                    .sum();
            limit = Math.max(1, safe > 0 ? (safe + tooMany) / 2 : Math.min((int) Math.ceil(served), tooMany * 3 / 4));
        }
    }

    /** The classes may have peaked at different times, so this can be too high. */
    private static int mostAtOnce(List<Figures> classes) {
        return classes.stream().mapToInt(Figures::peakRunning).sum();
    }

    /** True if it was at its limit, and tasks that the goal is about were late or lost in its queue. */
    private boolean heldBack(Result result) {
        return mostAtOnce(figures(result)) >= limit
                && members().anyMatch(index -> {
                    Figures figures = result.classes().get(index);
                    boolean late = goal.onlyClass().orElse(index) == index
                            && figures.p99Millis() > goal.limitMillis()
                            && figures.p99QueueWaitMillis() > figures.p99Millis() / 10;
                    return late || figures.lost() > figures.failed();
                });
    }

    /** Says why this group made a run miss the goal, if it did. */
    Optional<String> blame(Result result) {
        if (!heldBack(result)) {
            return Optional.empty();
        }
        return Optional.of(
                "Tasks queued at the limit of the group " + given.name() + ", " + limit + ": " + whyNoHigher());
    }

    /** Says why no run can keep up in the long run, if that is so. A short one may hide it. */
    Optional<String> overload() {
        if (load.timesSustainedBy(given.withLimit(most).config()) > 1) {
            return Optional.empty();
        }
        return Optional.of(
                load.mean() >= most
                        ? "the group " + given.name() + " needs " + threeFigures(load.mean())
                                + " tasks at once, and can have " + most + ", since " + bound
                        : "the group " + given.name() + " gets " + threeFigures(load.rate())
                                + " tasks a second, and its rate lets no more start");
    }

    private String whyNoHigher() {
        if (tooMany <= most) {
            return "tasks failed when " + tooMany + " ran at once";
        }
        return limit == most ? bound : "the budget allowed no run with a higher one";
    }

    private IntStream members() {
        return IntStream.range(0, workload.classes().size())
                .filter(index -> given.holds(workload.classes().get(index)));
    }

    private List<Figures> figures(Result result) {
        return members().mapToObj(result.classes()::get).toList();
    }
}
