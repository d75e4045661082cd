package io.millrace.spring;

import static java.util.stream.Collectors.joining;

import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Reads the {@code millrace} properties, and refuses unknown ones. Boot's own strict binding would pass over a mistyped
 * environment variable, and would make two pools of {@code bigReports} and {@code MILLRACE_POOLS_BIGREPORTS_*}.
 */
final class PropertyReader {
    private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of(MillraceProperties.PREFIX);
    private static final ConfigurationPropertyName POOLS = ConfigurationPropertyName.of(MillraceProperties.POOLS);

    /** Read and checked by millrace-cluster. */
    private static final ConfigurationPropertyName CLUSTER = ROOT.append("cluster");

    private static final int POOL_DEPTH = POOLS.getNumberOfElements() + 1;
    private static final Duration BOOTS_GRACE = Duration.ofSeconds(30);

    private static final List<String> ROOT_SETTINGS =
            List.of("enabled", "propagate-context", "shutdown-grace", "server.pool", "pools");
    private static final List<String> POOL_SETTINGS = Arrays.stream(PoolProperties.class.getRecordComponents())
            .map(RecordComponent::getName)
            .map(DataObjectPropertyName::toDashedForm)
            .toList();

    private final Environment environment;
    private final Binder binder;

    /** Each pool's name as it was written, by the form in which all its spellings are equal. */
    private final Map<String, String> names = new LinkedHashMap<>();

    private final Map<String, PoolProperties> settings = new LinkedHashMap<>();

    private PropertyReader(Environment environment) {
        this.environment = environment;
        binder = new Binder(
                ConfigurationPropertySources.get(environment),
                new PropertySourcesPlaceholdersResolver(environment),
                Durations.CONVERSIONS);
    }

    /** The result has an entry for the server's pool. The values of pools are not yet checked. */
    static MillraceProperties read(Environment environment) {
        return new PropertyReader(environment).read();
    }

    private MillraceProperties read() {
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource iterable) {
                iterable.stream().filter(ROOT::isAncestorOf).forEach(name -> examine(name, source));
            }
        }
        String serverPool = readServerPool();
        Map<String, PoolProperties> pools = new TreeMap<>();
        names.forEach((key, name) -> pools.put(name, settings.getOrDefault(key, PoolProperties.NONE)));
        return new MillraceProperties(
                true,
                binder.bind("millrace.propagate-context", Boolean.class).orElseGet(() -> true),
                readGrace(),
                new MillraceProperties.Server(serverPool),
                Collections.unmodifiableMap(pools));
    }

    private void examine(ConfigurationPropertyName name, ConfigurationPropertySource source) {
        if (!POOLS.isAncestorOf(name)) {
            // Other things, such as a launcher's MILLRACE_OPTS, share the prefix there.
            if (!isSystemWide(source) && !CLUSTER.isAncestorOf(name)) {
                requireKnown(name, 1, ROOT_SETTINGS, source);
            }
            return;
        }
        String written = name.getElement(POOL_DEPTH - 1, Form.ORIGINAL);
        String key = uniform(written);
        if (source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource) {
            names.putIfAbsent(key, written.toLowerCase(Locale.ROOT));
        } else {
            names.put(key, MillraceProperties.isDefaultPool(key) ? key : written);
        }
        if (name.getNumberOfElements() > POOL_DEPTH) {
            requireKnown(name, POOL_DEPTH, POOL_SETTINGS, source);
            settings.computeIfAbsent(key, unused -> bind(name.chop(POOL_DEPTH)));
        } else if (!String.valueOf(valueOf(name, source)).isBlank()) {
            throw new InvalidConfigurationPropertyValueException(
                    name.toString(), valueOf(name, source), "expected " + POOLS + ".<name>.<setting>");
        }
    }

    private PoolProperties bind(ConfigurationPropertyName pool) {
        return binder.bindOrCreate(pool, Bindable.of(PoolProperties.class), null);
    }

    private @Nullable String readServerPool() {
        String written = binder.bind(MillraceProperties.SERVER_POOL, String.class)
                .orElseGet(() -> "")
                .strip();
        if (written.isEmpty()) {
            return null;
        }
        if (MillraceProperties.isDefaultPool(uniform(written))) {
            throw new InvalidConfigurationPropertyValueException(
                    MillraceProperties.SERVER_POOL,
                    written,
                    "requests need a pool of their own, or they could take every thread from the tasks they wait for");
        }
        return names.computeIfAbsent(uniform(written), key -> written);
    }

    /** How long Spring waits for its own executors. */
    static Duration bootsGrace(Environment environment) {
        return Binder.get(environment)
                .bind("spring.lifecycle.timeout-per-shutdown-phase", Duration.class)
                .orElseGet(() -> BOOTS_GRACE);
    }

    private @Nullable Duration readGrace() {
        String property = "millrace.shutdown-grace";
        Duration grace = binder.bind(property, Duration.class).orElse(null);
        if (grace != null && grace.isNegative()) {
            throw new InvalidConfigurationPropertyValueException(property, grace, "it must be zero or more");
        }
        return grace;
    }

    private static void requireKnown(
            ConfigurationPropertyName name, int depth, List<String> known, ConfigurationPropertySource source) {
        String setting = uniform(name.subName(depth).toString());
        if (known.stream().map(PropertyReader::uniform).noneMatch(setting::equals)) {
            throw new InvalidConfigurationPropertyValueException(
                    name.toString(),
                    valueOf(name, source),
                    known.stream().collect(joining(", ", "there is no such setting; the settings are ", "")));
        }
    }

    private static boolean isSystemWide(ConfigurationPropertySource source) {
        return source.getUnderlyingSource() instanceof PropertySource<?> underlying
                && (underlying instanceof SystemEnvironmentPropertySource
                        || underlying.getName().equals(StandardEnvironment.SYSTEM_PROPERTIES_PROPERTY_SOURCE_NAME));
    }

    private static @Nullable Object valueOf(ConfigurationPropertyName name, ConfigurationPropertySource source) {
        ConfigurationProperty property = source.getConfigurationProperty(name);
        return property == null ? "" : property.getValue();
    }

    private static String uniform(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[-_.]", "");
    }
}
