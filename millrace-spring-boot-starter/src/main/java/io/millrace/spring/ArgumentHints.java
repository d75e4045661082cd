package io.millrace.spring;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.annotation.ReflectiveProcessor;

/** Lets the expressions of {@link TaskOptions} read the properties of a method's arguments in a native image. */
final class ArgumentHints implements ReflectiveProcessor {
    @Override
    public void registerReflectionHints(ReflectionHints hints, AnnotatedElement element) {
        Method[] methods =
                element instanceof Class<?> type ? type.getDeclaredMethods() : new Method[] {(Method) element};
        for (Method method : methods) {
            hints.registerMethod(method, ExecutableMode.INVOKE);
            new BindingReflectionHintsRegistrar().registerReflectionHints(hints, method.getGenericParameterTypes());
        }
    }
}
