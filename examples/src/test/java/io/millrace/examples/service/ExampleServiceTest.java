package io.millrace.examples.service;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.web.server.WebServerFactory;
import org.springframework.context.ConfigurableApplicationContext;

class ExampleServiceTest {
    private static final String WRK_OUTPUT = """
              Thread Stats   Avg      Stdev     Max   +/- Stdev
                Latency     5.10ms    2.00ms   1.50s    87.50%
              Latency Distribution
                 50%  850.00us
                 99%    1.25s
            Requests/sec:  12345.50
            """;

    @ParameterizedTest
    @CsvSource({"tomcat, true, web-worker-", "tomcat, false, http-nio-", "jetty, true, web-worker-", "jetty, false, qtp"
    })
    void theComparisonRunsEachSideOnTheThreadsThatItClaims(String server, boolean millrace, String thread)
            throws IOException {
        try (ConfigurableApplicationContext service =
                ServerComparison.start(server, Stream.of("--millrace.enabled=" + millrace))) {
            String base = ServerComparison.base(service);
            assertThat(service.getBean(WebServerFactory.class).getClass().getSimpleName())
                    .startsWithIgnoringCase(server);
            assertThat(get(base + "/thread")).startsWith(thread);
            assertThat(get(base + "/blocking")).isEqualTo(get(base + "/fast"));
        }
    }

    @Test
    void aCustomerIsServedWhileAnothersFloodStillWaits() throws Exception {
        try (ConfigurableApplicationContext service = ServerComparison.start("tomcat", Stream.empty())) {
            TaskGroup partner = service.getBean(TaskPool.class).group("partner");
            partner.pause();
            assertThat(service.getBean(Orders.class).flood("bigco")).startsWith("1000 calls accepted, 1000 refused");
            partner.reconfigure(group -> group.limitPerTenant(1));
            partner.resume();

            assertThat(get(ServerComparison.base(service) + "/orders/acme")).startsWith("database ");
            assertThat(partner.cancelWaiting()).isPositive();
        }
    }

    @Test
    void wrksFiguresAreReadInTheirUnitsUnlessRequestsFailed() {
        assertThat(Wrk.parse(WRK_OUTPUT)).isEqualTo(new Wrk(12345.5, 0.85, 1250));
        assertThatThrownBy(() -> Wrk.parse(WRK_OUTPUT + "  Non-2xx or 3xx responses: 3\n"))
                .hasMessageContaining("Some requests failed");
    }

    private static String get(String url) throws IOException {
        try (InputStream body = URI.create(url).toURL().openStream()) {
            return new String(body.readAllBytes(), UTF_8);
        }
    }
}
