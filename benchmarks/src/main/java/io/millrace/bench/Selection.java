package io.millrace.bench;

import io.millrace.bench.rows.Contender;
import io.millrace.bench.rows.Row;
import io.millrace.bench.rows.Rows;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The options that choose rows and pools. */
final class Selection {
    @Option(names = "--rows", split = ",", paramLabel = "NAME", description = "Rows or groups of rows; all by default.")
    private List<String> rowNames = new ArrayList<>();

    @Option(names = "--pools", split = ",", paramLabel = "NAME", description = "Only these of each row's pools.")
    private List<String> poolNames = new ArrayList<>();

    @Option(
            names = "--core",
            split = ",",
            paramLabel = "DIR",
            description = "Classes to put ahead of millrace-core's. Give several to compare builds.")
    private List<Path> cores = new ArrayList<>();

    /** The chosen rows that have a chosen pool; throws {@link IllegalArgumentException} for a bad choice. */
    List<Row> rows() {
        Map<String, List<Row>> groups = Rows.groups();
        List<String> known = new ArrayList<>(groups.keySet());
        groups.values().forEach(group -> group.forEach(row -> known.add(row.name())));
        requireKnown("row", rowNames, known);
        requireKnown(
                "pool",
                poolNames,
                Stream.of(Contender.values()).map(Contender::toString).toList());
        for (Path core : cores) {
            if (!Files.isDirectory(core.resolve("io/millrace"))) {
                throw new IllegalArgumentException("--core " + core + " holds no directory io/millrace");
            }
        }
        List<Row> rows = groups.entrySet().stream()
                .flatMap(group -> group.getValue().stream()
                        .filter(row -> chosen(rowNames, group.getKey()) || chosen(rowNames, row.name())))
                .filter(row -> !entrants(row).isEmpty())
                .toList();
        if (rows.isEmpty()) {
            throw new IllegalArgumentException("on this JDK, no chosen row has a chosen pool; see --list");
        }
        return rows;
    }

    List<Entrant> entrants(Row row) {
        return row.pools().stream()
                .filter(pool -> pool.isAvailable() && chosen(poolNames, pool.toString()))
                .flatMap(pool -> pool.isMillrace() && !cores.isEmpty()
                        ? cores.stream().map(core -> new Entrant(pool, core))
                        : Stream.of(new Entrant(pool)))
                .toList();
    }

    private static boolean chosen(List<String> names, String name) {
        return names.isEmpty() || names.stream().anyMatch(typed -> clean(typed).equals(name));
    }

    private static void requireKnown(String kind, List<String> names, List<String> known) {
        for (String name : names) {
            if (!known.contains(clean(name))) {
                throw new IllegalArgumentException(
                        "no " + kind + " is named '" + name + "'; choose from " + String.join(", ", known));
            }
        }
    }

    private static String clean(String typed) {
        return typed.strip().toLowerCase(Locale.ROOT);
    }
}
