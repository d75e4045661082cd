package io.millrace.spring;

import io.millrace.TaskPool;
import io.millrace.servers.JettyAdapter;
import io.millrace.servers.TomcatAdapter;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import org.eclipse.jetty.server.Server;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.web.server.WebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.core.Ordered;
import org.springframework.util.ReflectionUtils;

/**
 * Puts the embedded server's requests on the pool that {@code millrace.server.pool} names. Boot 3 and 4 keep their
 * server factories in different packages, with the same methods, so those are found by name.
 */
final class RequestThreads implements WebServerFactoryCustomizer<WebServerFactory>, Ordered {
    static final String BEAN_NAME = "millraceRequestThreads";

    private final ConfigurableBeanFactory beans;
    private final @Nullable String poolName;
    private final ReplacedSettings replaced;

    RequestThreads(ConfigurableBeanFactory beans, @Nullable String poolName, ReplacedSettings replaced) {
        this.beans = beans;
        this.poolName = poolName;
        this.replaced = replaced;
    }

    /** After Boot's own customizers, which set Jetty's thread pool. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public void customize(WebServerFactory factory) {
        if (poolName == null) {
            return;
        }
        TaskPool pool = beans.getBean(PoolBeans.beanName(poolName), TaskPool.class);
        beans.registerDependentBean(PoolBeans.beanName(poolName), BEAN_NAME);
        Method addValves = find(factory, "addEngineValves");
        Method setThreadPool = find(factory, "setThreadPool");
        Method addCustomizers = find(factory, "addServerCustomizers");
        if (addValves != null) {
            Tomcat.install(factory, addValves, pool);
        } else if (setThreadPool != null && addCustomizers != null) {
            Jetty.install(factory, setThreadPool, addCustomizers, pool);
        } else {
            throw new InvalidConfigurationPropertyValueException(
                    MillraceProperties.SERVER_POOL,
                    poolName,
                    "it needs Tomcat or Jetty, but the server is made by "
                            + factory.getClass().getName());
        }
        replaced.warnOfServer(poolName);
    }

    private static @Nullable Method find(WebServerFactory factory, String name) {
        return Arrays.stream(factory.getClass().getMethods())
                .filter(method -> method.getName().equals(name) && method.getParameterCount() == 1)
                .findFirst()
                .orElse(null);
    }

    private static Class<?> elementType(Method varargs) {
        return varargs.getParameterTypes()[0].getComponentType();
    }

    private static void callWithOne(WebServerFactory factory, Method varargs, Object element) {
        Object array = Array.newInstance(elementType(varargs), 1);
        Array.set(array, 0, element);
        ReflectionUtils.invokeMethod(varargs, factory, array);
    }

    /** Loaded only if Tomcat is there. */
    private static final class Tomcat {
        static void install(WebServerFactory factory, Method addValves, TaskPool pool) {
            callWithOne(factory, addValves, new TomcatAdapter(pool));
        }
    }

    /** Loaded only if Jetty is there. */
    private static final class Jetty {
        static void install(WebServerFactory factory, Method setThreadPool, Method addCustomizers, TaskPool pool) {
            JettyAdapter adapter = new JettyAdapter(pool);
            ReflectionUtils.invokeMethod(setThreadPool, factory, adapter);
            Class<?> type = elementType(addCustomizers);
            Object customizer =
                    Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                        if (method.getDeclaringClass() == Object.class) {
                            return method.invoke(adapter, arguments);
                        }
                        adapter.guard((Server) arguments[0]);
                        return null;
                    });
            callWithOne(factory, addCustomizers, customizer);
        }
    }
}
