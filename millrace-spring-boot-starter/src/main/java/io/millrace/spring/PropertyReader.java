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
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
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
    private static final int GROUP_DEPTH = POOL_DEPTH + 2;
    private static final Duration BOOTS_GRACE = Duration.ofSeconds(30);

    private static final List<String> ROOT_SETTINGS =
            List.of("enabled", "propagate-context", "shutdown-grace", "server.pool", "pools");
    private static final List<String> POOL_SETTINGS = settingsOf(PoolProperties.class);
    private static final List<String> GROUP_SETTINGS = settingsOf(GroupProperties.class);

    /** Groups are bound one by one, since their names too have many spellings. */
    private static final BindHandler WITHOUT_GROUPS = new BindHandler() {
        @Override
        public <T> @Nullable Bindable<T> onStart(
                ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
            return isUnderGroups(name) ? null : target;
        }
    };

    private final Environment environment;
    private final Binder binder;

    /** Each pool's name as it was written, by the form in which all its spellings are equal. */
    private final Map<String, String> names = new LinkedHashMap<>();

    private final Map<String, PoolProperties> settings = new LinkedHashMap<>();

    /** By the same form of the pool's name, and then of the group's. */
    private final Map<String, Map<String, Group>> groups = new LinkedHashMap<>();

    private record Group(String name, GroupProperties settings) {}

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
        names.forEach((key, name) ->
                pools.put(name, settings.getOrDefault(key, PoolProperties.NONE).withGroups(groupsOf(key))));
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
        if (isUnderGroups(name)) {
            examineGroup(name, source, groups.computeIfAbsent(key, unused -> new LinkedHashMap<>()));
        } else if (name.getNumberOfElements() > POOL_DEPTH) {
            requireKnown(name, POOL_DEPTH, POOL_SETTINGS, source);
            settings.computeIfAbsent(key, unused -> bind(name.chop(POOL_DEPTH)));
        } else if (!String.valueOf(valueOf(name, source)).isBlank()) {
            throw new InvalidConfigurationPropertyValueException(
                    name.toString(), valueOf(name, source), "expected " + POOLS + ".<name>.<setting>");
        }
    }

    private static boolean isUnderGroups(ConfigurationPropertyName name) {
        return name.getNumberOfElements() > POOL_DEPTH
                && name.getElement(POOL_DEPTH, Form.UNIFORM).equals("groups");
    }

    /** A name with no value declares a group with the default settings. */
    private void examineGroup(
            ConfigurationPropertyName name, ConfigurationPropertySource source, Map<String, Group> ofPool) {
        int depth = name.getNumberOfElements();
        if (depth > GROUP_DEPTH) {
            requireKnown(name, GROUP_DEPTH, GROUP_SETTINGS, source);
        } else if (!isEmpty(valueOf(name, source))) {
            throw new InvalidConfigurationPropertyValueException(
                    name.toString(),
                    valueOf(name, source),
                    "expected " + name.chop(POOL_DEPTH) + ".groups.<name>.<setting>");
        }
        if (depth >= GROUP_DEPTH) {
            String written = name.getElement(GROUP_DEPTH - 1, Form.ORIGINAL);
            Group known = ofPool.getOrDefault(
                    uniform(written), new Group(written.toLowerCase(Locale.ROOT), GroupProperties.NONE));
            ofPool.put(
                    uniform(written),
                    new Group(
                            source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource
                                    ? known.name()
                                    : written,
                            depth > GROUP_DEPTH
                                    ? binder.bindOrCreate(
                                            name.chop(GROUP_DEPTH), Bindable.of(GroupProperties.class), null)
                                    : known.settings()));
        }
    }

    private static boolean isEmpty(@Nullable Object value) {
        return value instanceof Map<?, ?> entries
                ? entries.isEmpty()
                : String.valueOf(value).isBlank();
    }

    private Map<String, GroupProperties> groupsOf(String poolKey) {
        Map<String, GroupProperties> byName = new TreeMap<>();
        groups.getOrDefault(poolKey, Map.of()).values().forEach(group -> byName.put(group.name(), group.settings()));
        return Collections.unmodifiableMap(byName);
    }

    private static List<String> settingsOf(Class<? extends Record> properties) {
        return Arrays.stream(properties.getRecordComponents())
                .map(RecordComponent::getName)
                .map(DataObjectPropertyName::toDashedForm)
                .toList();
    }

    private PoolProperties bind(ConfigurationPropertyName pool) {
        return binder.bindOrCreate(pool, Bindable.of(PoolProperties.class), WITHOUT_GROUPS);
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
