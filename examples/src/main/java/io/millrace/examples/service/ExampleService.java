package io.millrace.examples.service;

import org.eclipse.jetty.server.ServerConnector;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.jetty.servlet.JettyServletWebServerFactory;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Knows nothing of Millrace: the starter and one line of {@code application.properties} put it on a pool. */
@SpringBootApplication(proxyBeanMethods = false)
@RestController
public final class ExampleService {
    private static final long QUERY_MILLIS = 20;

    /**
     * Runs the service.
     *
     * @param args Spring's arguments; {@code --example.server=jetty} replaces Tomcat
     */
    public static void main(String[] args) {
        SpringApplication.run(ExampleService.class, args);
    }

    @GetMapping("/fast")
    String fast() {
        return "Hello";
    }

    /** Stands for a query to a database. */
    @GetMapping("/blocking")
    String blocking() throws InterruptedException {
        Thread.sleep(QUERY_MILLIS);
        return "Hello";
    }

    @GetMapping("/thread")
    String thread() {
        return Thread.currentThread().getName();
    }

    /** With both servers on the class path, Boot would choose Jetty. */
    @Bean
    @ConditionalOnProperty(name = "example.server", havingValue = "tomcat", matchIfMissing = true)
    static TomcatServletWebServerFactory tomcat() {
        return new TomcatServletWebServerFactory();
    }

    @Bean
    @ConditionalOnProperty(name = "example.server", havingValue = "jetty")
    static JettyServletWebServerFactory jetty(@Value("${server.tomcat.accept-count}") int backlog) {
        JettyServletWebServerFactory factory = new JettyServletWebServerFactory();
        factory.addServerCustomizers(
                server -> server.getBean(ServerConnector.class).setAcceptQueueSize(backlog));
        return factory;
    }
}
