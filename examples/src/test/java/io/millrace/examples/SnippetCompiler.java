package io.millrace.examples;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** Compiles snippets against this module's class path, without writing classes. */
final class SnippetCompiler {
    private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();
    private static final List<String> OPTIONS = List.of("-proc:none", "-cp", System.getProperty("java.class.path"));

    private SnippetCompiler() {}

    /** Returns each error as {@code page:line: message}. */
    static List<String> errors(List<Snippet> snippets) throws IOException {
        try (StandardJavaFileManager files = JAVAC.getStandardFileManager(null, Locale.ROOT, null)) {
            List<Source> sources = new ArrayList<>();
            for (Snippet snippet : snippets) {
                String name = "Snippet" + sources.size();
                Source statements = new Source(snippet, name, true);
                Source members = new Source(snippet, name, false);
                sources.add(parses(statements, files) || !parses(members, files) ? statements : members);
            }
            DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
            if (!sources.isEmpty()) {
                task(sources, files, diagnostics).analyze();
            }
            return describe(diagnostics);
        }
    }

    private static boolean parses(Source source, StandardJavaFileManager files) throws IOException {
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        task(List.of(source), files, diagnostics).parse();
        return describe(diagnostics).isEmpty();
    }

    private static JavacTask task(
            List<Source> sources, StandardJavaFileManager files, DiagnosticCollector<JavaFileObject> diagnostics) {
        return (JavacTask) JAVAC.getTask(null, files, diagnostics, OPTIONS, null, sources);
    }

    private static List<String> describe(DiagnosticCollector<JavaFileObject> diagnostics) {
        return diagnostics.getDiagnostics().stream()
                .filter(found -> found.getKind() == Diagnostic.Kind.ERROR)
                .map(error -> (error.getSource() instanceof Source source
                                ? source.snippet.page() + ":" + source.snippet.pageLine(error.getLineNumber())
                                : "javac")
                        + ": " + error.getMessage(Locale.ROOT))
                .toList();
    }

    private static final class Source extends SimpleJavaFileObject {
        private final Snippet snippet;
        private final String text;

        Source(Snippet snippet, String className, boolean asStatements) {
            super(URI.create("string:///" + className + ".java"), Kind.SOURCE);
            this.snippet = snippet;
            text = snippet.source(className, asStatements);
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return text;
        }
    }
}
