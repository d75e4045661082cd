package io.millrace.graph;

import java.util.Locale;
import java.util.Objects;

/** Keeps a user's name plain text wherever it is shown. */
final class Labels {
    private Labels() {}

    static String checked(String name) {
        if (Objects.requireNonNull(name, "name").isBlank()) {
            throw new IllegalArgumentException("name is " + quoted(name) + ", but must be more than white space");
        }
        return name;
    }

    /** For a message. */
    static String quoted(String name) {
        return "'" + printable(name) + "'";
    }

    /** For the inside of a quoted DOT label, where Graphviz reads backslash escapes and HTML entities. */
    static String dot(String name) {
        return printable(name).replace("\\", "\\\\").replace("\"", "\\\"").replace("&", "&amp;");
    }

    /**
     * For the inside of a quoted Mermaid label. Even there Mermaid reads HTML, Markdown, formulas, icons and
     * directives, so all but words and what joins them is written as numbered entities.
     */
    static String mermaid(String name) {
        String text = printable(name);
        StringBuilder label = new StringBuilder();
        for (int i = 0; i < text.length(); i = text.offsetByCodePoints(i, 1)) {
            int character = text.codePointAt(i);
            if (Character.isLetterOrDigit(character) || joinsWords(text, i)) {
                label.appendCodePoint(character);
            } else {
                label.append('#').append(character).append(';');
            }
        }
        return label.toString();
    }

    private static boolean joinsWords(String text, int at) {
        return " -_".indexOf(text.charAt(at)) >= 0
                && at > 0
                && at + 1 < text.length()
                && Character.isLetterOrDigit(text.codePointBefore(at))
                && Character.isLetterOrDigit(text.codePointAt(at + 1))
                // Mermaid takes any line with "direction LR" in it for a statement, quoted or not.
                && !text.startsWith("direction ", at - "direction".length());
    }

    /** Spells out the characters that would break a line, steer a terminal or reorder text. */
    private static String printable(String name) {
        StringBuilder text = new StringBuilder();
        name.codePoints().forEach(character -> {
            switch (Character.getType(character)) {
                case Character.CONTROL,
                        Character.FORMAT,
                        Character.SURROGATE,
                        Character.LINE_SEPARATOR,
                        Character.PARAGRAPH_SEPARATOR -> text.append(String.format(Locale.ROOT, "\\u%04x", character));
                default -> text.appendCodePoint(character);
            }
        });
        return text.toString();
    }
}
