package io.millrace.spring;

import static io.millrace.spring.Apps.pool;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cloud.autoconfigure.RefreshAutoConfiguration;
import org.springframework.cloud.context.refresh.ContextRefresher;
import org.springframework.context.ConfigurableApplicationContext;

/** Edits a configuration file, and has Spring Cloud reload it. */
@ExtendWith(OutputCaptureExtension.class)
class RefreshTest {
    @ImportAutoConfiguration({MillraceAutoConfiguration.class, RefreshAutoConfiguration.class})
    static class App {}

    private Path file;
    private ConfigurableApplicationContext context;

    @BeforeEach
    void start(@TempDir Path directory) throws IOException {
        file = directory.resolve("pools.properties");
        write("application.aging=2s", "mail.max-threads=2", "mail.when-full=caller-runs", "reports.max-threads=3");
        context = new SpringApplicationBuilder(App.class)
                .web(WebApplicationType.NONE)
                .run("--spring.config.location=" + file.toUri(), "--spring.main.banner-mode=off");
    }

    @AfterEach
    void stop() {
        context.close();
    }

    @Test
    void changesAreAppliedAndRemovedSettingsRevert() throws IOException {
        pool(context, "reports").reconfigure(settings -> settings.queueCapacity(5));
        refresh("mail.min-threads=4", "mail.max-threads=8", "reports.max-threads=3", "application.aging=1s");

        assertThat(settings("mail")).contains("threads 4..8", "reject()");
        assertThat(pool(context, "mail").stats().threads()).isEqualTo(4);
        assertThat(settings("application")).contains("aging 1s");
        assertThat(settings("reports"))
                .as("a pool whose properties did not change")
                .contains("queueCapacity 5,");
    }

    @Test
    void oneInvalidSettingRefusesTheWholeRefresh(CapturedOutput output) throws IOException {
        for (String bad : List.of("max-threads=0", "max-threads=many", "max-thread=9", "daemon=true")) {
            int logged = output.length();
            refresh("mail.max-threads=8", "reports." + bad);

            assertThat(settings("mail")).contains("threads 0..2", "callerRuns()");
            assertThat(settings("reports")).contains("threads 0..3");
            assertThat(output.toString().substring(logged))
                    .contains("No pool was changed", "millrace.pools.reports." + bad.substring(0, bad.indexOf('=')));
        }
        refresh("mail.max-threads=8", "reports.max-threads=3");
        assertThat(settings("mail")).contains("threads 0..8");
    }

    @Test
    void poolsThatComeOrGoAreLeftForARestart(CapturedOutput output) throws IOException {
        refresh("mail.max-threads=8", "fresh.max-threads=1");

        assertThat(settings("mail")).contains("threads 0..8");
        assertThat(settings("reports")).contains("threads 0..3");
        assertThat(output).contains("millrace.pools.fresh is a new pool", "millrace.pools.reports is gone");
    }

    @Test
    void groupsFollowTheirPropertiesWhollyOrNotAtAll(CapturedOutput output) throws IOException {
        refresh("mail.groups.bulk.limit=1", "mail.groups.bulk.rate=5/s", "mail.groups.old.weight=2");
        refresh("mail.groups.bulk.limit=2");
        refresh("mail.groups.bulk.limit=3", "reports.groups.pdf.weight=0");

        assertThat(pool(context, "mail").group("bulk").config().toString()).contains("limit 2, weight 1");
        assertThat(pool(context, "reports").groups()).isEmpty();
        assertThat(output)
                .contains("millrace.pools.mail.groups.old is gone", "millrace.pools.reports.groups.pdf.weight");
    }

    private String settings(String name) {
        return pool(context, name).config().toString();
    }

    private void refresh(String... settings) throws IOException {
        write(settings);
        context.getBean(ContextRefresher.class).refresh();
    }

    private void write(String... settings) throws IOException {
        Files.write(
                file,
                List.of(settings).stream().map(line -> "millrace.pools." + line).toList());
    }
}
