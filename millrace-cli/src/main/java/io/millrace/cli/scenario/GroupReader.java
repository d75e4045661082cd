package io.millrace.cli.scenario;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The parts of a scenario that are about groups and tenants. */
final class GroupReader {
    private static final List<String> KEYS = Stream.concat(
                    Stream.of("name"), Arrays.stream(GroupSettings.Key.values()).map(Values::word))
            .toList();

    private GroupReader() {}

    /** {@code classes} are the sections of the task classes, which say what group each is in. */
    static List<GroupSettings> groups(Section top, List<Section> classes) {
        List<GroupSettings> groups = top.has("groups")
                ? top.named("groups", GroupSettings.MAX_GROUPS, KEYS, GroupReader::group, GroupSettings::name)
                : List.of();
        List<String> names = groups.stream().map(GroupSettings::name).toList();
        List<List<String>> members =
                groups.stream().<List<String>>map(group -> new ArrayList<>()).toList();
        for (Section type : classes) {
            type.optional("group", text -> Values.indexOf(text, names, "groups"))
                    .ifPresent(index -> members.get(index).add(type.required("name", Values::name)));
        }
        int unused = members.indexOf(List.<String>of());
        if (unused >= 0) {
            // Its limit would hold back nothing, and the results would not show why.
            throw top.sections("groups", GroupSettings.MAX_GROUPS, KEYS)
                    .get(unused)
                    .problem("name", "no class is in this group; expected one with 'group: " + names.get(unused) + "'");
        }
        return IntStream.range(0, groups.size())
                .mapToObj(index -> groups.get(index).withClasses(List.copyOf(members.get(index))))
                .toList();
    }

    private static GroupSettings group(Section section) {
        GroupSettings group = GroupSettings.of(section.required("name", Values::name), List.of());
        for (GroupSettings.Key key : GroupSettings.Key.values()) {
            GroupSettings before = group;
            group = section.optional(Values.word(key), text -> before.with(key, text))
                    .orElse(before);
        }
        return group;
    }

    static Tenants tenants(Section taskClass) {
        if (taskClass.has("tenant") && taskClass.has("tenants")) {
            throw taskClass.problem("tenants", "this class already has one tenant; expected one of the two");
        }
        Optional<Tenants> one = taskClass.optional("tenant", text -> new Tenants(Values.tidy(Values.name(text)), 1));
        return one.or(() -> taskClass.optional(
                        "tenants", text -> new Tenants(null, Values.count(text, 1, Workload.MAX_TASKS))))
                .orElse(Tenants.NONE);
    }
}
