package io.millrace.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DocsTest {
    private static final Path ROOT = Path.of("..");

    @Test
    void everyJavaBlockInTheReadmeAndTheDocsCompiles() throws IOException {
        List<Snippet> snippets = new ArrayList<>();
        try (Stream<Path> top = Files.list(ROOT);
                Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
            for (Path page : Stream.concat(top, docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .sorted()
                    .toList()) {
                snippets.addAll(Snippet.in(ROOT.relativize(page).toString(), Files.readString(page)));
            }
        }
        assertThat(snippets).isNotEmpty();
        assertThat(SnippetCompiler.errors(snippets)).isEmpty();
    }

    @Test
    void statementsMembersImportsAndHiddenDeclarationsAllWork() throws IOException {
        List<Snippet> snippets = Snippet.in("page.md", """
                <!-- java-page: record Order(long id) {} -->
                <!-- java:
                abstract Order load(long id); // not shown
                -->
                ```java
                Order order = pool.submit(() -> load(7)).get();
                ```
                - In a list:
                  ```java
                  import java.math.BigDecimal;

                  public BigDecimal price(Order order) { return BigDecimal.ONE; }
                  ```
                """);
        assertThat(snippets).hasSize(2);
        assertThat(SnippetCompiler.errors(snippets)).isEmpty();
    }

    @Test
    void aMistakeIsFoundAndPlacedOnItsPage() throws IOException {
        String page = "# Title\n\n```java\npool.pause();\npool.unpause();\n```\n";
        assertThat(SnippetCompiler.errors(Snippet.in("page.md", page)))
                .singleElement()
                .asString()
                .startsWith("page.md:5: cannot find symbol");
    }
}
