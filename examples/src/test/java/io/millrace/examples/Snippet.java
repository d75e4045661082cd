package io.millrace.examples;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One block of Java in a Markdown page, with the hidden declarations that apply to it. CONTRIBUTING.md gives the rules.
 *
 * @param line the page's line on which the code starts
 */
record Snippet(String page, int line, String pageDeclarations, String declarations, String code) {
    private static final Pattern PART = Pattern.compile(
            "(?ms)<!--\\s*java(?<wholePage>-page)?:(?<hidden>.*?)-->|^[ >]*```java\\b[^\\n]*\\n(?<code>.*?)^[ >]*```");
    private static final Pattern IMPORT = Pattern.compile("\\bimport +(static +)?[\\w.]+\\*?;");
    private static final List<String> PACKAGES = List.of(
            "io.millrace",
            "java.io",
            "java.nio.file",
            "java.time",
            "java.util",
            "java.util.concurrent",
            "java.util.concurrent.atomic",
            "java.util.function",
            "java.util.stream");

    static List<Snippet> in(String page, String markdown) {
        List<Snippet> snippets = new ArrayList<>();
        StringBuilder pageDeclarations = new StringBuilder();
        StringBuilder declarations = new StringBuilder();
        Matcher part = PART.matcher(markdown);
        while (part.find()) {
            if (part.group("code") == null) {
                (part.group("wholePage") == null ? declarations : pageDeclarations)
                        .append(part.group("hidden"))
                        .append('\n');
            } else {
                int line =
                        (int) markdown.substring(0, part.start("code")).lines().count() + 1;
                snippets.add(new Snippet(
                        page, line, pageDeclarations.toString(), declarations.toString(), part.group("code")));
                declarations.setLength(0);
            }
        }
        return snippets;
    }

    /**
     * Wraps the code as a method's body or a class's. Each set of declarations has a class of its own, so that a later
     * one may hide an earlier. All that is added comes before the code, on one line, which keeps line numbers simple.
     */
    String source(String className, boolean asStatements) {
        StringBuilder head = new StringBuilder();
        PACKAGES.forEach(name -> head.append("import ").append(name).append(".*;"));
        IMPORT.matcher(pageDeclarations + declarations + code).results().forEach(found -> head.append(found.group()));
        head.append("abstract class %1$sCommon { TaskPool pool; }".formatted(className))
                .append("abstract class %1$sPage extends %1$sCommon { %2$s }"
                        .formatted(className, oneLine(pageDeclarations)))
                .append("abstract class %1$sHidden extends %1$sPage { %2$s }"
                        .formatted(className, oneLine(declarations)))
                .append("abstract class %1$s extends %1$sHidden {".formatted(className));
        String body = IMPORT.matcher(code).replaceAll("");
        return asStatements ? head + "void snippet() throws Throwable {\n" + body + "}}" : head + "\n" + body + "}";
    }

    /** The page's line for a line of {@link #source}; the fence's, for a fault in what is hidden. */
    long pageLine(long sourceLine) {
        return line + sourceLine - 2;
    }

    private static String oneLine(String hidden) {
        return IMPORT.matcher(hidden)
                .replaceAll("")
                .replaceAll("(?m)(^|\\s)//.*", "")
                .replace('\n', ' ');
    }
}
