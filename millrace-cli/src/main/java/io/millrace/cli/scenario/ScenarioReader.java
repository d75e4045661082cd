package io.millrace.cli.scenario;

import io.millrace.Priority;
import io.millrace.cli.scenario.Workload.Arrivals;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Version 1 of the scenario format, which docs/scenarios.md describes. */
final class ScenarioReader {
    private static final int MAX_CLASSES = 16;
    private static final int MAX_PHASES = 100;
    private static final int MAX_NAME_LENGTH = 60;

    private static final List<String> SCENARIO_KEYS = List.of(
            "version", "name", "description", "classes", "phases", "pool", "arrivals", "warmup", "drain", "seed");
    private static final List<String> CLASS_KEYS =
            List.of("name", "share", "priority", "deadline", "cpu", "wait", "code");
    private static final List<String> PHASE_KEYS = List.of("steady", "ramp", "burst", "from", "class", "duration");
    private static final List<String> POOL_KEYS =
            Arrays.stream(PoolSettings.Setting.values()).map(Values::word).toList();

    private ScenarioReader() {}

    static Scenario read(String source, InputStream in) throws IOException {
        YamlFile file = new YamlFile(source);
        Section top = new Section(file, file.parse(in), SCENARIO_KEYS);
        top.required("version", ScenarioReader::version);
        List<TaskClass> classes = classes(top);
        Workload workload = new Workload(
                classes,
                phases(top, classes),
                top.optional("arrivals", text -> Values.choice(text, Arrivals.class))
                        .orElse(Arrivals.POISSON),
                top.optional("seed", text -> Values.count(text, 0, Integer.MAX_VALUE))
                        .orElse(Workload.DEFAULT_SEED),
                top.optional("warmup", Values::time).orElse(Workload.DEFAULT_WARMUP),
                top.optional("drain", Values::time).orElse(Workload.defaultDrain(classes)));
        return new Scenario(
                top.optional("name", ScenarioReader::name).orElse(source),
                top.optional("description", text -> text.strip().replaceAll("\\s+", " "))
                        .orElse(""),
                top.blaming("phases", workload::checked),
                top.section("pool", POOL_KEYS).map(ScenarioReader::pool).orElse(PoolSettings.DEFAULTS));
    }

    private static String version(String text) {
        if (!Values.tidy(text).matches("v?1(\\.0+)?")) {
            throw BadValue.of(text, "1, the only version that this release reads");
        }
        return text;
    }

    private static String name(String text) {
        String name = text.replaceAll("\\h+", " ").strip();
        if (name.isEmpty() || name.length() > MAX_NAME_LENGTH) {
            throw BadValue.of(text, "a name of 1 to " + MAX_NAME_LENGTH + " characters");
        }
        return name;
    }

    private static List<TaskClass> classes(Section top) {
        List<Section> sections = top.sections("classes", MAX_CLASSES, CLASS_KEYS);
        List<TaskClass> classes = new ArrayList<>();
        for (Section section : sections) {
            TaskClass type = taskClass(section);
            if (classes.stream().anyMatch(earlier -> earlier.isNamed(type.name()))) {
                throw section.problem("name", BadValue.quote(type.name()) + " is taken; expected a name of its own");
            }
            classes.add(type);
        }
        checkShares(
                top, sections, classes.stream().mapToDouble(TaskClass::share).sum());
        return List.copyOf(classes);
    }

    private static TaskClass taskClass(Section section) {
        if (Stream.of("cpu", "wait", "code").noneMatch(section::has)) {
            throw section.problem("this class does nothing; expected cpu, wait or code");
        }
        return new TaskClass(
                section.required("name", ScenarioReader::name),
                section.optional("share", Values::share).orElse(1.0),
                section.optional("priority", text -> Values.choice(text, Priority.class))
                        .orElse(Priority.NORMAL),
                section.optional("deadline", Values::positiveTime).orElse(0L),
                section.optional("cpu", Distribution::parse).orElse(Distribution.NONE),
                section.optional("wait", Distribution::parse).orElse(Distribution.NONE),
                section.optional("code", String::strip).orElse(null));
    }

    /** Percentages that do not add up are a slip, and scaling them silently would hide it. */
    private static void checkShares(Section top, List<Section> sections, double total) {
        boolean percentages = sections.stream()
                .anyMatch(section ->
                        section.optional("share", Values::isPercentage).orElse(false));
        if (percentages && Math.abs(total - 1) > 0.0101) {
            throw top.problem(
                    "classes",
                    "the shares add up to " + Values.threeFigures(100 * total)
                            + "%; expected 100%, or plain weights for all");
        }
        if (total == 0) {
            throw top.problem("classes", "every share is 0; expected at least one above 0");
        }
    }

    private static List<Phase> phases(Section top, List<TaskClass> classes) {
        List<Phase> phases = new ArrayList<>();
        double rate = 0;
        for (Section section : top.sections("phases", MAX_PHASES, PHASE_KEYS)) {
            Phase phase = phase(section, rate, classes);
            phases.add(phase);
            rate = phase.toRate();
        }
        return List.copyOf(phases);
    }

    private static Phase phase(Section section, double rateBefore, List<TaskClass> classes) {
        if (section.has("steady") && section.has("ramp")) {
            throw section.problem("ramp", "this phase is already steady; expected one of the two");
        }
        requireBeside(section, "from", "ramp");
        requireBeside(section, "class", "burst");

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
                        .orElse(Phase.MIXED));
    }

    private static void requireBeside(Section section, String key, String partner) {
        if (section.has(key) && !section.has(partner)) {
            throw section.problem(key, "allowed only in a phase with " + partner);
        }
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
