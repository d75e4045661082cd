package io.millrace.cli.scenario;

import io.millrace.cli.terminal.CommandException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/** A YAML mapping with known keys. Whatever is wrong in it is reported with the file, the line and what is allowed. */
final class Section {
    private final YamlFile file;
    private final Node node;
    private final Map<String, NodeTuple> entries = new HashMap<>();

    Section(YamlFile file, Node node, List<String> keys) {
        this.file = file;
        this.node = node;
        String allowed = String.join(", ", keys);
        if (!(node instanceof MappingNode mapping)) {
            throw problem("expected 'key: value' lines, with keys from " + allowed);
        }
        for (NodeTuple entry : mapping.getValue()) {
            String written = entry.getKeyNode() instanceof ScalarNode scalar ? scalar.getValue() : "...";
            String key = keys.stream()
                    .filter(known -> Values.sameWord(known, written))
                    .min(Comparator.comparing(known -> !Values.tidy(known).equals(Values.tidy(written))))
                    .orElseThrow(() -> file.problem(
                            entry.getKeyNode(),
                            "unknown key " + BadValue.quote(written) + "; expected one of " + allowed));
            if (entries.put(key, entry) != null) {
                throw file.problem(entry.getKeyNode(), key + " is given twice; expected it once");
            }
        }
    }

    boolean has(String key) {
        return entries.containsKey(key);
    }

    <T> Optional<T> optional(String key, Function<String, T> parser) {
        return value(key).map(value -> {
            if (!(value instanceof ScalarNode scalar)) {
                throw problem(key, "expected one value, not a list or mapping");
            }
            return blaming(key, () -> parser.apply(scalar.getValue()));
        });
    }

    <T> T required(String key, Function<String, T> parser) {
        return optional(key, parser).orElseThrow(() -> missing(key));
    }

    Optional<Section> section(String key, List<String> keys) {
        return value(key).map(value -> new Section(file, value, keys));
    }

    List<Section> sections(String key, int most, List<String> keys) {
        if (!(value(key).orElseThrow(() -> missing(key)) instanceof SequenceNode list)
                || list.getValue().isEmpty()
                || list.getValue().size() > most) {
            throw problem(key, "expected a list of 1 to " + most + " entries, each starting with '- '");
        }
        return list.getValue().stream()
                .map(item -> new Section(file, item, keys))
                .toList();
    }

    /** Reads a list whose entries each have a name of their own. */
    <T> List<T> named(String key, int most, List<String> keys, Function<Section, T> reader, Function<T, String> name) {
        Set<String> taken = new HashSet<>();
        List<T> read = new ArrayList<>();
        for (Section section : sections(key, most, keys)) {
            T entry = reader.apply(section);
            if (!taken.add(Values.tidy(name.apply(entry)))) {
                throw section.problem(
                        "name", BadValue.quote(name.apply(entry)) + " is taken; expected a name of its own");
            }
            read.add(entry);
        }
        return List.copyOf(read);
    }

    void requireBeside(String key, String partner, String whole) {
        if (has(key) && !has(partner)) {
            throw problem(key, "allowed only in " + whole + " with " + partner);
        }
    }

    /** Runs a check, and lays a {@link BadValue} at this key's line. */
    <T> T blaming(String key, Supplier<T> check) {
        try {
            return check.get();
        } catch (BadValue e) {
            throw problem(key, String.valueOf(e.getMessage()));
        }
    }

    CommandException problem(String key, String message) {
        NodeTuple entry = entries.get(key);
        return file.problem(entry == null ? node : entry.getKeyNode(), key + ": " + message);
    }

    CommandException problem(String message) {
        return file.problem(node, message);
    }

    private CommandException missing(String key) {
        return problem("the key " + key + " is missing");
    }

    private Optional<Node> value(String key) {
        return Optional.ofNullable(entries.get(key)).map(NodeTuple::getValueNode);
    }
}
