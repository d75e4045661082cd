package io.millrace.cli.recording;

import io.millrace.cli.scenario.BadValue;
import io.millrace.cli.scenario.GroupSettings;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.terminal.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A service's groups as a scenario's {@code groups} section: those that had tasks. */
final class RecordedGroups {
    private static final double FULL = 0.95;

    final List<String> lines = new ArrayList<>();
    final List<String> warnings = new ArrayList<>();

    private final Map<String, String> nameInFile = new HashMap<>();

    RecordedGroups(List<Recording.Group> groups, List<SeenClass> classes, long duration) {
        Names names = new Names();
        for (Recording.Group group : groups) {
            if (classes.stream().anyMatch(type -> type.kind().group().equals(group.name()))) {
                String name = ScenarioDraft.quoted(names.next(group.name()));
                nameInFile.put(group.name(), name);
                lines.add("  - name: " + name);
                addSettings(group);
                warnIfFull(group, classes, duration);
            }
        }
        if (!lines.isEmpty()) {
            lines.addAll(0, List.of("", "groups:"));
        }
    }

    /** The name to write for a class's group, if it has one. */
    Optional<String> of(SeenClass type) {
        return Optional.ofNullable(nameInFile.get(type.kind().group()));
    }

    /** At full load a queue's length is set by its senders, and a replay's senders keep to a rate instead. */
    private void warnIfFull(Recording.Group group, List<SeenClass> classes, long duration) {
        String limit = group.settings().getOrDefault("limit", "");
        double running = classes.stream()
                        .filter(type -> type.kind().group().equals(group.name()))
                        .flatMap(type -> type.tasks().stream())
                        .filter(SeenTask::ran)
                        .mapToDouble(task -> (double) task.weight() * task.running())
                        .sum()
                / duration;
        if (limit.matches("\\d+") && running >= FULL * Double.parseDouble(limit)) {
            warnings.add(Text.printable("The group " + Names.label(group.name()) + " was at its limit of " + limit
                    + " nearly all the time. If its senders wait for it, a replay, which keeps to their rate, will"
                    + " queue far longer than the service did."));
        }
    }

    private void addSettings(Recording.Group group) {
        Map<String, String> settings = group.settings();
        add(group, GroupSettings.Key.LIMIT, settings.get("limit"), String.valueOf(GroupSettings.MAX_LIMIT));
        add(group, GroupSettings.Key.LIMIT_PER_TENANT, settings.get("limitPerTenant"), null);
        add(group, GroupSettings.Key.RATE, settings.get("rate"), null);
        add(group, GroupSettings.Key.WEIGHT, "1".equals(settings.get("weight")) ? null : settings.get("weight"), null);
        add(group, GroupSettings.Key.QUEUE_CAPACITY, settings.get("queueCapacity"), String.valueOf(Workload.MAX_TASKS));
        add(group, GroupSettings.Key.WHEN_FULL, settings.get("whenFull"), "reject");
        add(group, GroupSettings.Key.VIRTUAL_THREADS, group.virtualThreads() ? "true" : null, null);
    }

    /** {@code nearest} stands in for a value that a load test cannot have; with none, the setting is left out. */
    private void add(Recording.Group group, GroupSettings.Key key, @Nullable String value, @Nullable String nearest) {
        if (value == null) {
            return;
        }
        String written = value.replace("()", "");
        try {
            var unused = GroupSettings.of("check", List.of()).with(key, written);
        } catch (BadValue notAllowed) {
            warnings.add(
                    Text.printable("The " + Values.word(key) + " of the group " + Names.label(group.name()) + " is "
                            + written + ", which a replay here cannot have; it "
                            + (nearest == null ? "is left out." : "has " + nearest + ".")));
            written = nearest;
        }
        if (written != null) {
            lines.add("    " + Values.word(key) + ": " + written);
        }
    }
}
