package io.millrace.cli.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.millrace.cli.Cli;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.Scenario;
import io.millrace.cli.scenario.Scenarios;
import io.millrace.cli.trial.Simulation;
import java.awt.image.BufferedImage;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HtmlReportTest {
    private static final int MILLRACE_BLUE = 0xff0072b2;

    private final Scenario scenario = Scenarios.read("""
            version: 1
            name: "</script><script>document.body.remove()</script>"
            description: "<!--<script> /*{script}*/ $1"
            classes:
              - {name: "<img src=x>", wait: exponential 10ms}
              - {name: never, wait: 1ms, share: 0}
            phases: [{steady: 500, duration: 3s}]
            """);
    private final String page = HtmlReport.render(new Report(
            scenario,
            List.of(
                    Simulation.run("millrace", scenario.workload(), 6, PoolSettings.DEFAULTS),
                    Simulation.run("forkjoin", scenario.workload(), 2, PoolSettings.DEFAULTS))));

    @Test
    void thePageRefersToNothingOutsideItselfAndHoldsNoneOfTheUsersMarkup() {
        assertThat(page)
                .doesNotContainPattern("<\\w+[^<>]*\\s(src|href)=")
                .doesNotContain("url(", "<img", "<script>document.body", "<!--<script>")
                .contains("/*{script}*/ $1");
    }

    @Test
    void warningsComeBeforeTheChartsAndColoursFollowTheReadersTheme() {
        assertThat(page).containsSubsequence("prefers-color-scheme: dark", "id=\"notes\"", "id=\"charts\"");
    }

    @Test
    void aPageIsKnownAgain(@TempDir Path folder) throws Exception {
        assertThat(HtmlReport.isReport(Files.writeString(folder.resolve("ours.html"), page)))
                .isTrue();
        assertThat(HtmlReport.isReport(Files.writeString(folder.resolve("theirs.html"), "<!DOCTYPE html><p>Mine")))
                .isFalse();
    }

    @Test
    void aBrowserDrawsAllFourChartsAndShowsNamesAsText(@TempDir Path folder) throws Exception {
        Optional<Path> browser = Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(directory -> Path.of(directory, "chromium"))
                .filter(Files::isExecutable)
                .findFirst();
        assumeTrue(browser.isPresent(), "chromium is not on the PATH");
        Path picture = folder.resolve("page.png");
        ProcessBuilder chromium = new ProcessBuilder(
                browser.get().toString(),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                "--enable-logging=stderr",
                "--user-data-dir=" + folder.resolve("profile"),
                "--window-size=1200,1200",
                "--screenshot=" + picture,
                "--dump-dom",
                Files.writeString(folder.resolve("page.html"), page).toUri().toString());
        if (System.getProperty("user.name").equals("root")) {
            chromium.command().add(1, "--no-sandbox");
        }

        Cli run = Cli.finish(chromium);

        assertThat(run.err()).doesNotContain("Uncaught");
        assertThat(run.out())
                .contains("<h1 id=\"name\">&lt;/script&gt;&lt;script&gt;", "<td>  &lt;img src=x&gt;</td>")
                .contains("<li>forkjoin: ");
        BufferedImage image = ImageIO.read(picture.toFile());
        for (int left : new int[] {0, 600}) {
            for (int top : new int[] {170, 510}) {
                int[] chart = image.getRGB(left, top, 600, 260, null, 0, 600);
                assertThat(Arrays.stream(chart)
                                .filter(pixel -> pixel == MILLRACE_BLUE)
                                .count())
                        .as("pixels of Millrace's line in the chart at %d, %d", left, top)
                        .isGreaterThan(300);
            }
        }
    }
}
