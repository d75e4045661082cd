package io.millrace.bench;

import com.google.common.math.Quantiles;
import io.millrace.bench.rows.Contender;
import io.millrace.bench.rows.Figures;
import io.millrace.bench.rows.Row;
import io.millrace.bench.rows.Target;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Collects a figure from each JVM, and makes the table. */
final class Report {
    private final Map<String, Map<Entrant, List<Double>>> figuresByRow = new HashMap<>();
    private final List<Row> rows;

    Report(List<Row> rows) {
        this.rows = rows;
    }

    /** Records one JVM, whose figure is the median of its iterations. */
    void add(Row row, Entrant entrant, List<Double> iterations) {
        figuresByRow
                .computeIfAbsent(row.name(), name -> new LinkedHashMap<>())
                .computeIfAbsent(entrant, key -> new ArrayList<>())
                .add(Quantiles.median().compute(iterations));
    }

    String markdown() {
        List<String> lines = new ArrayList<>();
        lines.add(line("Row", "Unit", "Pool", "Figure", "Peers", "Ratio to the best", "Target", "Result"));
        lines.add("|---|---|---|--:|---|--:|---|---|");
        for (Row row : rows) {
            String peers = peersBestFirst(row).stream()
                    .map(peer -> peer + " " + number(median(row.name(), peer).orElseThrow()))
                    .collect(Collectors.joining(", "));
            List<Entrant> ours =
                    entrants(row).filter(entrant -> entrant.pool().isMillrace()).toList();
            if (ours.isEmpty()) {
                lines.add(line(row.name(), row.unit(), "", "", peers, "", "", ""));
            }
            for (int i = 0; i < ours.size(); i++) {
                lines.add(line(row, ours.get(i), i == 0 ? peers : ""));
            }
        }
        return String.join("\n", lines) + "\n";
    }

    /** Three significant digits, and never an exponent. */
    static String number(double figure) {
        BigDecimal rounded =
                BigDecimal.valueOf(figure).round(new MathContext(3)).stripTrailingZeros();
        return String.format(Locale.ROOT, "%,." + Math.max(0, rounded.scale()) + "f", rounded);
    }

    private String line(Row row, Entrant entrant, String peers) {
        Figures figures = new View(row, entrant);
        return line(
                row.name(),
                row.unit(),
                entrant.toString(),
                number(figures.own()) + range(jvms(row.name(), entrant)),
                peers,
                ratio(row, figures),
                row.targets().stream().map(Target::text).collect(Collectors.joining("; ")),
                row.targets().stream()
                        .map(target -> target.isMet(figures)
                                .map(met -> met ? "met" : "**missed**")
                                .orElse("not judged"))
                        .collect(Collectors.joining("; ")));
    }

    private static String line(String... cells) {
        return "| " + String.join(" | ", cells) + " |";
    }

    private static String range(List<Double> jvms) {
        return jvms.size() < 2 ? "" : " (" + number(Collections.min(jvms)) + "–" + number(Collections.max(jvms)) + ")";
    }

    /** Above one when Millrace is the better. */
    private static String ratio(Row row, Figures figures) {
        double best = figures.bestPeer().orElse(Double.NaN);
        double ratio = row.moreIsBetter() ? figures.own() / best : best / figures.own();
        return Double.isFinite(ratio) ? String.format(Locale.ROOT, "%.2f×", ratio) : "";
    }

    private List<Entrant> peersBestFirst(Row row) {
        Comparator<Entrant> ascending =
                Comparator.comparingDouble(peer -> median(row.name(), peer).orElseThrow());
        return entrants(row)
                .filter(entrant -> !entrant.pool().isMillrace())
                .sorted(row.moreIsBetter() ? ascending.reversed() : ascending)
                .toList();
    }

    private Stream<Entrant> entrants(Row row) {
        return figuresByRow.getOrDefault(row.name(), Map.of()).keySet().stream();
    }

    private List<Double> jvms(String row, Entrant entrant) {
        return figuresByRow.getOrDefault(row, Map.of()).getOrDefault(entrant, List.of());
    }

    private OptionalDouble median(String row, Entrant entrant) {
        List<Double> jvms = jvms(row, entrant);
        return jvms.isEmpty()
                ? OptionalDouble.empty()
                : OptionalDouble.of(Quantiles.median().compute(jvms));
    }

    private final class View implements Figures {
        private final Row row;
        private final Entrant entrant;

        View(Row row, Entrant entrant) {
            this.row = row;
            this.entrant = entrant;
        }

        @Override
        public double own() {
            return ownIn(row.name()).orElseThrow();
        }

        @Override
        public OptionalDouble bestPeer() {
            List<Entrant> peers = peersBestFirst(row);
            return peers.isEmpty() ? OptionalDouble.empty() : median(row.name(), peers.get(0));
        }

        @Override
        public OptionalDouble peer(Contender peer) {
            return median(row.name(), new Entrant(peer));
        }

        @Override
        public OptionalDouble ownIn(String otherRow) {
            return median(otherRow, entrant);
        }
    }
}
