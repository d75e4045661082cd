package io.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Has a real Prometheus scrape {@link MonitoredService}, and tries the shipped rules and dashboard on it. It needs
 * Prometheus or a way to download it, so it runs only when asked for, with {@code -Dtest=PrometheusCheck}.
 */
class PrometheusCheck {
    private static final Path DIRECTORY = Path.of("../monitoring");
    private static final HttpClient HTTP =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

    /** The pool of the example that must set off each alert. */
    private static final Map<String, String> CULPRITS = Map.ofEntries(
            entry("MillraceStalled", "reports"),
            entry("MillraceFinding", "mail"),
            entry("MillraceRefusingTasks", "reports"),
            entry("MillraceLosingTasks", "mail"),
            entry("MillraceTasksFailing", "mail"),
            entry("MillraceQueueAlmostFull", "reports"),
            entry("MillraceLongWait", "reports"),
            entry("MillraceLateTimers", "mail"),
            entry("MillraceGroupAtLimit", "shop"),
            entry("MillraceGroupQueueAlmostFull", "shop"),
            entry("MillraceGroupTasksFailing", "shop"),
            entry("MillraceGroupLeftPaused", "shop"));

    private static ChildJvm service;
    private static Process prometheus;
    private static int port;

    @BeforeAll
    static void start() throws IOException {
        service = ChildJvm.start(List.of(), "--groups", "0");
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        prometheus = new ProcessBuilder(DIRECTORY.resolve("prometheus").toString(), "" + service.port(), "" + port)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        patiently().ignoreExceptions().until(() -> !query("up == 1").isEmpty());
    }

    @AfterAll
    static void stop() {
        service.close();
        prometheus.destroy();
        prometheus.onExit().join();
    }

    private static ConditionFactory patiently() {
        return await().atMost(Duration.ofSeconds(100))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(500))
                .failFast("Prometheus has exited", () -> !prometheus.isAlive());
    }

    private static JsonElement get(String path) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/api/v1/" + path))
                .build();
        HttpResponse<String> response = HTTP.send(request, HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() != 200) {
            throw new IOException(path + ": " + response.body());
        }
        return JsonParser.parseString(response.body()).getAsJsonObject().get("data");
    }

    private static List<JsonObject> query(String expression) throws IOException, InterruptedException {
        return objects(get("query?query=" + URLEncoder.encode(expression, UTF_8)), "result");
    }

    private static List<JsonObject> objects(JsonElement parent, String key) {
        JsonArray array = parent.getAsJsonObject().getAsJsonArray(key);
        return array.asList().stream().map(JsonElement::getAsJsonObject).toList();
    }

    /** An alert is pending from the moment that its expression holds, and fires once its {@code for} has passed. */
    @Test
    void eachAlertIsSetOffByThePoolInThatTroubleAndNoneByTheHealthyOne() {
        patiently().untilAsserted(() -> {
            List<JsonObject> rules = objects(objects(get("rules"), "groups").get(0), "rules");
            assertThat(rules).extracting(rule -> rule.get("name").getAsString()).hasSameElementsAs(CULPRITS.keySet());
            for (JsonObject rule : rules) {
                String name = rule.get("name").getAsString();
                List<JsonObject> alerts = objects(rule, "alerts");
                assertThat(rule.get("health").getAsString()).as(name).isEqualTo("ok");
                assertThat(alerts)
                        .as(name)
                        .extracting(alert ->
                                alert.getAsJsonObject("labels").get("name").getAsString())
                        .contains(CULPRITS.get(name))
                        .doesNotContain("orders");
                assertThat(alerts)
                        .extracting(alert -> alert.get("annotations").toString())
                        .anyMatch(text -> text.contains(CULPRITS.get(name)))
                        .noneMatch(text -> text.contains("error expanding")
                                || text.contains("no value")
                                || text.contains("database"));
            }
        });
    }

    @Test
    void eachQueryOfTheDashboardGivesANumber() throws IOException {
        JsonElement dashboard = JsonParser.parseString(Files.readString(DIRECTORY.resolve("grafana-dashboard.json")));
        List<String> expressions = objects(dashboard, "panels").stream()
                .flatMap(panel -> objects(panel, "targets").stream())
                .map(target -> target.get("expr").getAsString())
                .map(text ->
                        text.replaceAll("\\$name|\\$instance|\\$group", ".*").replace("$__rate_interval", "1m"))
                .toList();
        assertThat(expressions).isNotEmpty();
        for (String expression : expressions) {
            patiently()
                    .untilAsserted(() -> assertThat(query(expression))
                            .as(expression)
                            .extracting(series ->
                                    series.getAsJsonArray("value").get(1).getAsString())
                            .anyMatch(value -> value.matches("[\\d.e+-]+")));
        }
    }

    /** The example's orders take 8 ms or more, which is above the bucket that ends at 3 ms. */
    @Test
    void theBucketsGiveATruePercentile() {
        String buckets =
                "label_replace(rate(millrace_ran_tasks_total{name='orders'}[1m]), 'le', '$1', 'within', '(.+)')";
        patiently()
                .until(() -> !query("histogram_quantile(0.5, sum by (le) (" + buckets + ")) > 0.003")
                        .isEmpty());
    }

    @Test
    void promtoolFindsNoFaultInTheMeters() throws Exception {
        HttpRequest scrape = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + service.port() + "/metrics"))
                .build();
        String meters = HTTP.send(scrape, HttpResponse.BodyHandlers.ofString()).body();
        assertThat(meters).contains("millrace_ran_tasks_total");
        promtool(meters, "check", "metrics");
    }

    @Test
    void theRulesPassTheirOwnTests() throws Exception {
        promtool(
                "",
                "test",
                "rules",
                DIRECTORY.resolve("prometheus-rules-test.yml").toString());
    }

    private static void promtool(String input, String... arguments) throws IOException, InterruptedException {
        ProcessBuilder command =
                new ProcessBuilder(DIRECTORY.resolve("promtool").toString()).redirectErrorStream(true);
        command.command().addAll(List.of(arguments));
        Process process = command.start();
        try (OutputStream in = process.getOutputStream()) {
            in.write(input.getBytes(UTF_8));
        }
        String said = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(said).isZero();
    }
}
