package io.millrace.spring;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.type.MethodMetadata;

/** What the application and Boot have declared, read without making any bean. */
final class BeanSurvey {
    /** Who declared a bean. */
    enum Origin {
        NONE,
        USER,
        BOOT,
        BOOT_VIRTUAL
    }

    private static final String BOOTS_PACKAGE = "org.springframework.boot.autoconfigure.task.";

    private final DefaultListableBeanFactory beans;
    private final Map<String, Origin> atFirst;

    BeanSurvey(DefaultListableBeanFactory beans) {
        this.beans = beans;
        atFirst = Map.of(
                PoolBeans.APPLICATION_EXECUTOR, examine(PoolBeans.APPLICATION_EXECUTOR),
                PoolBeans.SCHEDULER, examine(PoolBeans.SCHEDULER));
    }

    /** As it was before the starter replaced anything. */
    Origin origin(String name) {
        return atFirst.getOrDefault(name, Origin.USER);
    }

    boolean wasBoots(String name) {
        return origin(name) == Origin.BOOT || origin(name) == Origin.BOOT_VIRTUAL;
    }

    private Origin examine(String name) {
        if (!beans.containsBeanDefinition(name)) {
            return beans.containsBean(name) ? Origin.USER : Origin.NONE;
        }
        String method = factoryMethod(beans.getBeanDefinition(name));
        if (!method.startsWith(BOOTS_PACKAGE)) {
            return Origin.USER;
        }
        return method.endsWith("VirtualThreads") ? Origin.BOOT_VIRTUAL : Origin.BOOT;
    }

    /** A definition that was generated ahead of time has the method itself, and no annotations' metadata. */
    private static String factoryMethod(BeanDefinition definition) {
        MethodMetadata declared =
                definition instanceof AnnotatedBeanDefinition annotated ? annotated.getFactoryMethodMetadata() : null;
        if (declared != null) {
            return declared.getDeclaringClassName() + "." + declared.getMethodName();
        }
        Method resolved = definition instanceof RootBeanDefinition root ? root.getResolvedFactoryMethod() : null;
        return resolved == null ? "" : resolved.getDeclaringClass().getName() + "." + resolved.getName();
    }

    /** The bean that a look-up by this type would find, if it would find one. */
    @Nullable
    String theOne(Class<?> type) {
        List<String> all = candidates(type);
        List<String> preferred = all.size() == 1
                ? all
                : all.stream()
                        .filter(name -> beans.containsBeanDefinition(name)
                                && beans.getBeanDefinition(name).isPrimary())
                        .toList();
        return preferred.size() == 1 ? preferred.get(0) : null;
    }

    List<String> candidates(Class<?> type) {
        return Arrays.stream(beans.getBeanNamesForType(type, true, false))
                .filter(name -> !beans.containsBeanDefinition(name)
                        || !(beans.getBeanDefinition(name) instanceof AbstractBeanDefinition definition)
                        || (definition.isAutowireCandidate() && definition.isDefaultCandidate()))
                .toList();
    }
}
