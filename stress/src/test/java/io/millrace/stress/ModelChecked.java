package io.millrace.stress;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledOnJre;
import org.junit.jupiter.api.condition.JRE;

/** Marks a class of Lincheck tests, which run in a JVM of their own and only where Lincheck can find a bug. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Tag("lincheck")
@EnabledOnJre(value = JRE.JAVA_17, disabledReason = "Lincheck runs on JDK 17 only: on 25 it passes even a planted bug")
public @interface ModelChecked {}
