package io.millrace.spring;

import io.millrace.GroupBuilder;
import io.millrace.GroupConfig;
import io.millrace.PoolConfig;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Lays a group's properties over a builder, as {@link PoolSettings} does a pool's. */
final class GroupSettings {
    static final String NONE = "none";

    private static final Pattern RANGE = Pattern.compile("(-?\\d+)\\s*(?:\\.\\.|-)\\s*(-?\\d+)");
    private static final Pattern RATE = Pattern.compile("(-?\\d+)\\s*(?:/|per)\\s*(\\S.*)");

    private final PoolConfig pool;
    private final GroupProperties given;
    private final GroupBuilder builder;
    private final GroupConfig before;

    private GroupSettings(PoolConfig pool, GroupProperties given, GroupBuilder builder) {
        this.pool = pool;
        this.given = given;
        this.builder = builder;
        before = builder.toConfig();
    }

    /** Settings that are not given stay as they are in the builder. */
    static void apply(PoolConfig pool, GroupProperties given, GroupBuilder builder) {
        new GroupSettings(pool, given, builder).applyAll();
    }

    /** Settings that are not given go back to their defaults. */
    static void replace(PoolConfig pool, GroupProperties given, GroupBuilder builder) {
        GroupConfig old = builder.toConfig();
        builder.noLimit().noLimitPerTenant().noRate().weight(1);
        old.queueCapacity()
                .ifPresent(own -> builder.queueCapacity(pool.queueCapacity().orElse(Integer.MAX_VALUE)));
        old.whenFull().ifPresent(own -> builder.whenFull(pool.whenFull()));
        apply(pool, given, builder);
    }

    /** How many workers the group's limit stands for. */
    static int workers(PoolConfig pool, GroupProperties given) {
        GroupBuilder builder = GroupConfig.defaults("any").toBuilder();
        try {
            apply(pool, given, builder);
        } catch (RuntimeException reportedWhenItIsDeclared) {
            return 0;
        }
        GroupConfig config = builder.toConfig();
        return config.virtualThreads() ? 0 : config.limit().orElse(0);
    }

    static String path(String group) {
        return "groups." + group;
    }

    private void applyAll() {
        setText("limit", given.limit(), text -> applyCount(text, builder::limit, builder::noLimit));
        setText("adaptive-limit", given.adaptiveLimit(), this::applyRange);
        setText(
                "limit-per-tenant",
                given.limitPerTenant(),
                text -> applyCount(text, builder::limitPerTenant, builder::noLimitPerTenant));
        setText("rate", given.rate(), this::applyRate);
        set("weight", given.weight(), builder::weight);
        setText(
                "queue-capacity",
                given.queueCapacity(),
                text -> builder.queueCapacity(
                        text.equals(PoolSettings.UNBOUNDED)
                                ? Integer.MAX_VALUE
                                : PoolSettings.number(text, PoolSettings.UNBOUNDED)));
        set(
                "when-full",
                given.whenFull(),
                policy -> builder.whenFull(
                        PoolSettings.overflow(policy, before.whenFull().orElse(pool.whenFull()))));
        set(
                "block-timeout",
                given.blockTimeout(),
                timeout -> builder.whenFull(PoolSettings.block(given.whenFull(), timeout)));
        if (Boolean.TRUE.equals(given.virtualThreads())) {
            set("virtual-threads", true, on -> builder.virtualThreads());
        }
    }

    private static void applyCount(String text, IntConsumer setter, Runnable remover) {
        if (text.equals(NONE)) {
            remover.run();
        } else {
            setter.accept(PoolSettings.number(text, NONE));
        }
    }

    private void applyRange(String text) {
        Matcher range = RANGE.matcher(text);
        if (StringUtils.hasText(given.limit())) {
            throw new IllegalArgumentException("it takes the place of limit, so only one of them may be set");
        } else if (text.equals(NONE)) {
            builder.noLimit();
        } else if (range.matches()) {
            builder.adaptiveLimit(Integer.parseInt(range.group(1)), Integer.parseInt(range.group(2)));
        } else {
            throw new IllegalArgumentException("must be a range such as 2..200, or " + NONE);
        }
    }

    private void applyRate(String text) {
        Matcher rate = RATE.matcher(text);
        if (text.equals(NONE)) {
            builder.noRate();
        } else if (rate.matches() && !rate.group(2).matches("\\d+")) { // In 50/1, nobody means a millisecond.
            String per = rate.group(2).replaceFirst("min$", "m");
            builder.rate(
                    Integer.parseInt(rate.group(1)),
                    Objects.requireNonNull(Durations.parse(per.matches("[a-z]+") ? "1" + per : per)));
        } else {
            throw new IllegalArgumentException("must be starts in a time, such as 50/1s or 600/m, or " + NONE);
        }
    }

    private void setText(String setting, @Nullable String text, Consumer<String> setter) {
        if (text != null && !text.isBlank()) {
            set(setting, text.strip(), typed -> setter.accept(typed.toLowerCase(Locale.ROOT)));
        }
    }

    private <T> void set(String setting, @Nullable T value, Consumer<? super T> setter) {
        PoolSettings.set(pool.name(), path(before.name()) + "." + setting, value, setter);
    }
}
