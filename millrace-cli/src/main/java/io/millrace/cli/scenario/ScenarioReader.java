package io.millrace.cli.scenario;

import io.millrace.Priority;
import io.millrace.cli.scenario.Workload.Arrivals;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The scenario format, which docs/scenarios.md describes. Version 2 only added keys, so both are read alike. */
final class ScenarioReader {
    private static final List<String> SCENARIO_KEYS = List.of(
            "version",
            "name",
            "description",
            "classes",
            "phases",
            "resources",
            "groups",
            "pool",
            "baseline",
            "arrivals",
            "batch",
            "warmup",
            "drain",
            "seed",
            "recorded");
    private static final List<String> CLASS_KEYS = List.of(
            "name", "share", "priority", "deadline", "cpu", "wait", "code", "uses", "group", "tenant", "tenants");
    private static final List<String> PHASE_KEYS =
            List.of("steady", "ramp", "burst", "from", "class", "shares", "slow", "duration");
    private static final List<String> RECORDED_KEYS = List.of("throughput", "p50", "p99");
    private static final List<String> BASELINE_KEYS =
            Arrays.stream(Baseline.Key.values()).map(Values::word).toList();
    private static final List<String> POOL_KEYS =
            Arrays.stream(PoolSettings.Setting.values()).map(Values::word).toList();

    private ScenarioReader() {}

    static Scenario read(String source, InputStream in) throws IOException {
        YamlFile file = new YamlFile(source);
        Section top = new Section(file, file.parse(in), SCENARIO_KEYS);
        top.required("version", ScenarioReader::version);
        List<Resource> resources = ResourceReader.resources(top);
        List<TaskClass> classes = classes(top, resources);
        List<Phase> phases = phases(top, classes, resources);
        Workload workload = new Workload(
                classes,
                resources,
                phases,
                top.optional("arrivals", text -> Values.choice(text, Arrivals.class))
                        .orElse(Arrivals.POISSON),
                top.optional("batch", text -> Range.parse(text, 1, Workload.MAX_TASKS))
                        .orElse(Range.ONE),
                top.optional("seed", text -> Values.count(text, 0, Integer.MAX_VALUE))
                        .orElse(Workload.DEFAULT_SEED),
                top.optional("warmup", Values::time).orElse(Workload.DEFAULT_WARMUP),
                top.optional("drain", Values::time).orElse(Workload.defaultDrain(classes, phases)));
        return new Scenario(
                top.optional("name", Values::name).orElse(source),
                top.optional("description", text -> text.strip().replaceAll("\\s+", " "))
                        .orElse(""),
                top.blaming("phases", workload::checked),
                top.section("pool", POOL_KEYS)
                        .map(ScenarioReader::pool)
                        .orElse(PoolSettings.DEFAULTS)
                        .withGroups(GroupReader.groups(top, top.sections("classes", Workload.MAX_CLASSES, CLASS_KEYS))),
                top.section("baseline", BASELINE_KEYS)
                        .map(section -> baseline(top, section))
                        .orElse(null),
                top.section("recorded", RECORDED_KEYS)
                        .map(ScenarioReader::recorded)
                        .orElse(null));
    }

    private static String version(String text) {
        if (!Values.tidy(text).matches("v?[12](\\.0+)?")) {
            throw BadValue.of(text, "1 or 2, the versions that this release reads");
        }
        return text;
    }

    private static List<TaskClass> classes(Section top, List<Resource> resources) {
        List<TaskClass> classes = top.named(
                "classes", Workload.MAX_CLASSES, CLASS_KEYS, section -> taskClass(section, resources), TaskClass::name);
        checkShares(
                top,
                "classes",
                top.sections("classes", Workload.MAX_CLASSES, CLASS_KEYS).stream()
                        .anyMatch(section -> isPercentage(section, "share")),
                classes.stream().map(TaskClass::share).toList());
        return classes;
    }

    private static TaskClass taskClass(Section section, List<Resource> resources) {
        if (Stream.of("cpu", "wait", "code").noneMatch(section::has)) {
            throw section.problem("this class does nothing; expected cpu, wait or code");
        }
        return new TaskClass(
                section.required("name", Values::name),
                section.optional("share", Values::share).orElse(1.0),
                section.optional("priority", text -> Values.choice(text, Priority.class))
                        .orElse(Priority.NORMAL),
                section.optional("deadline", Values::positiveTime).orElse(0L),
                section.optional("cpu", Distribution::parse).orElse(Distribution.NONE),
                section.optional("wait", Distribution::parse).orElse(Distribution.NONE),
                section.optional("code", String::strip).orElse(null),
                ResourceReader.usedBy(section, resources),
                GroupReader.tenants(section));
    }

    private static boolean isPercentage(Section section, String key) {
        return section.optional(key, Values::isPercentage).orElse(false);
    }

    /** Percentages that do not add up are a slip, and scaling them silently would hide it. */
    private static void checkShares(Section owner, String key, boolean percentages, List<Double> shares) {
        double total = shares.stream().mapToDouble(Double::doubleValue).sum();
        if (percentages && Math.abs(total - 1) > 0.0101) {
            throw owner.problem(
                    key,
                    "the shares add up to " + Values.threeFigures(100 * total)
                            + "%; expected 100%, or plain weights for all");
        }
        if (total == 0) {
            throw owner.problem(key, "every share is 0; expected at least one above 0");
        }
    }

    private static List<Phase> phases(Section top, List<TaskClass> classes, List<Resource> resources) {
        List<Phase> phases = new ArrayList<>();
        double rate = 0;
        for (Section section : top.sections("phases", Workload.MAX_PHASES, PHASE_KEYS)) {
            Phase phase = phase(section, rate, classes, resources);
            phases.add(phase);
            rate = phase.toRate();
        }
        return List.copyOf(phases);
    }

    private static Phase phase(Section section, double rateBefore, List<TaskClass> classes, List<Resource> resources) {
        if (section.has("steady") && section.has("ramp")) {
            throw section.problem("ramp", "this phase is already steady; expected one of the two");
        }
        section.requireBeside("from", "ramp", "a phase");
        section.requireBeside("class", "burst", "a phase");

        Optional<Double> rampTo = section.optional("ramp", Values::rate);
        double from = rampTo.isPresent()
                ? section.optional("from", Values::rate).orElse(rateBefore)
                : section.optional("steady", Values::rate).orElse(rateBefore);
        return new Phase(
                section.required("duration", Values::positiveTime),
                from,
                rampTo.orElse(from),
                section.optional("burst", text -> Values.count(text, 1, Workload.MAX_TASKS))
                        .orElse(0),
                section.optional("class", text -> TaskClass.indexOf(text, classes))
                        .orElse(Phase.MIXED),
                ResourceReader.slowdowns(section, resources),
                shares(section, classes));
    }

    /** A class that is left out has no share. */
    private static List<Double> shares(Section phase, List<TaskClass> classes) {
        List<String> names = classes.stream().map(TaskClass::name).toList();
        return phase.section("shares", names)
                .map(section -> {
                    List<Double> shares = names.stream()
                            .map(name -> section.optional(name, Values::share).orElse(0.0))
                            .toList();
                    checkShares(phase, "shares", names.stream().anyMatch(name -> isPercentage(section, name)), shares);
                    return shares;
                })
                .orElse(List.of());
    }

    private static Baseline baseline(Section top, Section section) {
        Map<Baseline.Key, String> values = new EnumMap<>(Baseline.Key.class);
        for (Baseline.Key key : Baseline.Key.values()) {
            section.optional(Values.word(key), text -> text).ifPresent(text -> values.put(key, text));
        }
        return top.blaming("baseline", () -> Baseline.of(values));
    }

    private static Recorded recorded(Section section) {
        return new Recorded(
                section.required("throughput", Values::rate),
                section.required("p50", Values::positiveTime),
                section.required("p99", Values::positiveTime));
    }

    private static PoolSettings pool(Section section) {
        PoolSettings settings = PoolSettings.DEFAULTS;
        for (PoolSettings.Setting key : PoolSettings.Setting.values()) {
            PoolSettings before = settings;
            settings = section.optional(Values.word(key), text -> before.with(key, text))
                    .orElse(before);
        }
        return section.blaming("min-threads", settings::checked);
    }
}
