package io.millrace.cli.inspect;

import static io.millrace.cli.inspect.AttachTest.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.millrace.cli.Millrace;
import io.millrace.cli.inspect.LoadedService.Traffic;
import io.millrace.examples.ChildJvm;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Records services, replays them, and compares. It needs an idle machine, so the build does not run it. */
class ReplayCheck {
    private static final List<String> FIGURES = List.of("throughput", "p50Millis", "p99Millis");

    @ParameterizedTest
    @EnumSource
    @Timeout(120)
    void aReplayIsWithinAFifthOfTheService(Traffic traffic, @TempDir Path folder) throws Exception {
        String file = folder.resolve("shop.yaml").toString();
        Process service = LoadedService.start(traffic);
        double[] own;
        try {
            Thread.sleep(2_000);
            Process record = new ProcessBuilder(ChildJvm.java(
                            List.of(), Millrace.class, "record", "" + service.pid(), "--for", "10s", "-o", file))
                    .start();
            Thread.sleep(3_000); // It starts, attaches and lets the service settle.
            figures(service);
            Thread.sleep(10_000);
            own = figures(service);
            assertThat(record.waitFor()).isZero();
        } finally {
            service.destroy();
            service.waitFor();
        }
        JsonObject replay = JsonParser.parseString(
                        run("load", file, "--pools", "millrace", "--json").out())
                .getAsJsonObject()
                .getAsJsonArray("results")
                .get(0)
                .getAsJsonObject();
        double[] replayed = FIGURES.stream()
                .mapToDouble(name -> replay.get(name).getAsDouble())
                .toArray();
        for (int i = 0; i < own.length; i++) {
            System.out.printf("%s %s: service %.2f, replay %.2f%n", traffic, FIGURES.get(i), own[i], replayed[i]);
        }
        for (int i = 0; i < own.length; i++) {
            assertThat(replayed[i]).as(FIGURES.get(i)).isCloseTo(own[i], withinPercentage(20));
        }
    }

    private static double[] figures(Process service) throws IOException {
        service.getOutputStream().write('\n');
        service.getOutputStream().flush();
        return Stream.of(service.inputReader(UTF_8).readLine().split(" ", -1))
                .mapToDouble(Double::parseDouble)
                .toArray();
    }
}
