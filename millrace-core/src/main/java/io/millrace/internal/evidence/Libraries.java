package io.millrace.internal.evidence;

import java.util.List;

/** Tells the frames of the JDK and of common libraries from those of the program that called them. */
final class Libraries {
    private static final List<String> JDK = List.of("java.", "jdk.", "sun.");

    /** Drivers, clients and the layers above them, in which tasks wait and fail. */
    private static final List<String> COMMON = List.of(
            "com.amazonaws.",
            "com.datastax.",
            "com.fasterxml.",
            "com.google.common.",
            "com.mchange.",
            "com.microsoft.sqlserver.",
            "com.mongodb.",
            "com.mysql.",
            "com.rabbitmq.",
            "com.zaxxer.",
            "feign.",
            "io.grpc.",
            "io.lettuce.",
            "io.millrace.servers.",
            "io.millrace.spring.",
            "io.netty.",
            "jakarta.",
            "javax.",
            "kotlin.",
            "kotlinx.",
            "okhttp3.",
            "okio.",
            "oracle.",
            "org.apache.",
            "org.eclipse.jetty.",
            "org.h2.",
            "org.hibernate.",
            "org.jooq.",
            "org.mariadb.",
            "org.postgresql.",
            "org.springframework.",
            "reactor.",
            "redis.clients.",
            "retrofit2.",
            "scala.",
            "software.amazon.");

    private Libraries() {}

    /** Classes that the JDK generates, as for reflection, are in no module. */
    static boolean isJdk(StackTraceElement frame) {
        String module = frame.getModuleName();
        return beginsWithAny(frame.getClassName(), JDK) || (module != null && beginsWithAny(module, JDK));
    }

    static boolean isCommon(StackTraceElement frame) {
        return beginsWithAny(frame.getClassName(), COMMON);
    }

    private static boolean beginsWithAny(String name, List<String> prefixes) {
        return prefixes.stream().anyMatch(name::startsWith);
    }
}
