package io.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.proxies;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;

import org.junit.jupiter.api.Test;
import org.springframework.aot.hint.RuntimeHints;

class RuntimeHintsTest {
    @Test
    void whatIsFoundByNameIsDeclaredForThisVersionOfBoot() {
        ClassLoader loader = getClass().getClassLoader();
        RuntimeHints hints = new RuntimeHints();
        new MillraceRuntimeHints().registerHints(hints, loader);

        assertThat(reflection().onType(PoolProperties.class)).accepts(hints);
        assertThat(proxies()
                        .forInterfaces(
                                HealthIndicatorFactory.indicatorType(loader).orElseThrow()))
                .accepts(hints);
        assertThat(hints.proxies().jdkProxyHints()).hasSize(2);
        assertThat(hints.reflection().typeHints().map(hint -> hint.getType().getSimpleName()))
                .contains(
                        "Health", "Builder", "ConfigurableTomcatWebServerFactory", "ConfigurableJettyWebServerFactory");
    }
}
