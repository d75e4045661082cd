package io.millrace.cli.scenario;

import io.millrace.cli.scenario.Resource.Crowding;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The parts of a scenario that are about resources. */
final class ResourceReader {
    private static final int MAX_RESOURCES = 16;
    private static final int MAX_CALLS = 1_000_000;
    private static final List<String> KEYS = List.of("name", "connections", "timeout", "crowded-above", "when-crowded");

    private ResourceReader() {}

    static List<Resource> resources(Section top) {
        return top.has("resources")
                ? top.named("resources", MAX_RESOURCES, KEYS, ResourceReader::resource, Resource::name)
                : List.of();
    }

    private static Resource resource(Section section) {
        section.requireBeside("timeout", "connections", "a resource");
        section.requireBeside("when-crowded", "crowded-above", "a resource");
        return new Resource(
                section.required("name", Values::name),
                section.optional("connections", text -> Values.count(text, 1, MAX_CALLS))
                        .orElse(0),
                section.optional("timeout", Values::time).orElse(Resource.DEFAULT_TIMEOUT),
                section.optional("crowded-above", text -> Values.count(text, 1, MAX_CALLS))
                        .orElse(0),
                section.optional("when-crowded", text -> Values.choice(text, Crowding.class))
                        .orElse(Crowding.SLOWS));
    }

    static int usedBy(Section taskClass, List<Resource> resources) {
        return taskClass
                .optional("uses", text -> Values.indexOf(text, names(resources), "resources"))
                .orElse(TaskClass.NO_RESOURCE);
    }

    /** How many times longer each resource takes in a phase, by its index. */
    static Map<Integer, Double> slowdowns(Section phase, List<Resource> resources) {
        if (phase.has("slow") && resources.isEmpty()) {
            throw phase.problem("slow", "there is nothing to slow; expected resources at the top of the file");
        }
        List<String> names = names(resources);
        Map<Integer, Double> factors = new HashMap<>();
        phase.section("slow", names)
                .ifPresent(slow -> names.forEach(name ->
                        slow.optional(name, Values::factor).ifPresent(by -> factors.put(names.indexOf(name), by))));
        return Map.copyOf(factors);
    }

    private static List<String> names(List<Resource> resources) {
        return resources.stream().map(Resource::name).toList();
    }
}
