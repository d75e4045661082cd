package io.millrace.spring;

import static org.springframework.aot.hint.MemberCategory.INVOKE_PUBLIC_METHODS;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;
import org.springframework.util.ClassUtils;

/** Declares what the starter reaches by reflection, for native images. */
final class MillraceRuntimeHints implements RuntimeHintsRegistrar {
    private static final String BOOT = "org.springframework.boot.";

    /** In the packages of Boot 4, then of Boot 3. */
    private static final List<String> SERVER_FACTORIES = List.of(
            "tomcat.ConfigurableTomcatWebServerFactory",
            "jetty.ConfigurableJettyWebServerFactory",
            "web.embedded.tomcat.ConfigurableTomcatWebServerFactory",
            "web.embedded.jetty.ConfigurableJettyWebServerFactory");

    private static final List<String> JETTY_CUSTOMIZERS =
            List.of("jetty.JettyServerCustomizer", "web.embedded.jetty.JettyServerCustomizer");

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        BindableRuntimeHintsRegistrar.forTypes(PoolProperties.class, GroupProperties.class)
                .registerHints(hints);
        hints.reflection()
                .registerType(PoolProperties.class, INVOKE_PUBLIC_METHODS)
                .registerType(GroupProperties.class, INVOKE_PUBLIC_METHODS);
        for (String factory : SERVER_FACTORIES) {
            hints.reflection().registerTypeIfPresent(loader, BOOT + factory, INVOKE_PUBLIC_METHODS);
        }
        for (String customizer : JETTY_CUSTOMIZERS) {
            if (ClassUtils.isPresent(BOOT + customizer, loader)) {
                hints.proxies().registerJdkProxy(TypeReference.of(BOOT + customizer));
            }
        }
        HealthIndicatorFactory.indicatorType(loader).ifPresent(indicator -> {
            String health = indicator.getPackageName() + ".Health";
            hints.proxies().registerJdkProxy(indicator);
            hints.reflection()
                    .registerType(indicator, INVOKE_PUBLIC_METHODS)
                    .registerTypeIfPresent(loader, health, INVOKE_PUBLIC_METHODS)
                    .registerTypeIfPresent(loader, health + "$Builder", INVOKE_PUBLIC_METHODS);
        });
    }
}
