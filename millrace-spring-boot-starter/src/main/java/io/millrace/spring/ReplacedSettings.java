package io.millrace.spring;

import java.util.List;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;

/** Warns of the settings for a server's pool that Millrace has replaced, since a limit that lapses unseen is a hazard. */
final class ReplacedSettings {
    private final Environment environment;

    ReplacedSettings(Environment environment) {
        this.environment = environment;
    }

    void warnOfServer(String pool) {
        warn(
                pool,
                "server.tomcat.threads",
                "server.jetty.threads.max",
                "server.jetty.threads.min",
                "server.jetty.threads.max-queue-capacity",
                "server.jetty.threads.idle-timeout");
    }

    private void warn(String pool, String... properties) {
        List<ConfigurationPropertyName> lapsed =
                List.of(properties).stream().map(ConfigurationPropertyName::of).toList();
        for (var source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource names) {
                names.stream()
                        .filter(name -> lapsed.stream().anyMatch(old -> old.equals(name) || old.isAncestorOf(name)))
                        .forEach(name -> LogFactory.getLog(ReplacedSettings.class)
                                .warn(name + " does not apply to the Millrace pool that has taken over; see "
                                        + MillraceProperties.POOLS + "." + pool + ".*"));
            }
        }
    }
}
