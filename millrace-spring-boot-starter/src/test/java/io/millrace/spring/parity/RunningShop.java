package io.millrace.spring.parity;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.UUID;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** The shop, with or without the starter, and a customer who has signed in. */
final class RunningShop implements AutoCloseable {
    final ConfigurableApplicationContext context;
    final String databaseUrl = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
    private final HttpClient client = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .cookieHandler(new CookieManager())
            .build();

    RunningShop(boolean starter, String... properties) {
        context = new SpringApplicationBuilder(Shop.class)
                .properties(
                        "millrace.enabled=" + starter,
                        "spring.main.banner-mode=off",
                        "server.address=127.0.0.1",
                        "server.port=0",
                        // Tomcat would turn this off for the whole JVM, and other tests need it.
                        "server.tomcat.mbeanregistry.enabled=true",
                        "spring.datasource.url=" + databaseUrl,
                        "spring.datasource.username=sa")
                .properties(properties)
                .run();
        assertThat(context.containsBean("applicationTaskPool")).isEqualTo(starter);
        assertThat(send("POST", "/login?username=ada&password=secret").statusCode())
                .isEqualTo(302);
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    String get(String path) {
        return send("GET", path).body();
    }

    String post(String path) {
        return send("POST", path).body();
    }

    HttpResponse<String> send(String method, String path) {
        URI uri = URI.create("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path);
        HttpRequest request = HttpRequest.newBuilder(uri)
                .method(method, HttpRequest.BodyPublishers.noBody())
                .build();
        return client.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
    }

    @Override
    public void close() {
        context.close();
    }
}
