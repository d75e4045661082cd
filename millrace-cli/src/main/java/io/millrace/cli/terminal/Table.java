package io.millrace.cli.terminal;

import java.util.ArrayList;
import java.util.List;

/** Text in columns: the first to the left, and the others, which hold numbers, to the right. */
public final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    /** Adds a row. Every row has as many cells as the first. */
    public void add(List<String> cells) {
        rows.add(cells.stream().map(Text::printable).toList());
    }

    /** Returns the lines. */
    public List<String> lines() {
        return rows.stream().map(this::line).toList();
    }

    private String line(List<String> row) {
        StringBuilder line = new StringBuilder();
        for (int column = 0; column < row.size(); column++) {
            String cell = row.get(column);
            String padding = " ".repeat(width(column) - Text.width(cell));
            line.append(column == 0 ? cell + padding : "  " + padding + cell);
        }
        return line.toString().stripTrailing();
    }

    private int width(int column) {
        return rows.stream().mapToInt(row -> Text.width(row.get(column))).max().orElse(0);
    }
}
