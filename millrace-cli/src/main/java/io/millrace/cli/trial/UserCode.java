package io.millrace.cli.trial;

import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.Text;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Function;

/**
 * Loads the user's tasks and pool. Only a class on the class path given on the command line qualifies, so a scenario file alone
 * can run no code. That code sees the JDK and its own class path, and none of this command's libraries.
 */
final class UserCode {
    final URLClassLoader loader;

    UserCode(List<String> classPath) {
        List<URL> urls = new ArrayList<>();
        for (String entry : classPath) {
            try {
                for (Path path : expand(entry)) {
                    urls.add(path.toRealPath().toUri().toURL());
                }
            } catch (IOException e) {
                throw CommandException.badInput("--class-path: " + entry + ": " + Text.reason(e));
            }
        }
        loader = new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    }

    /** As for {@code java -cp}, {@code lib/*} is every jar in {@code lib}. */
    private static List<Path> expand(String entry) throws IOException {
        if (!(entry.equals("*") || entry.endsWith("/*") || entry.endsWith(File.separator + "*"))) {
            return List.of(Path.of(entry));
        }
        List<Path> jars = new ArrayList<>();
        Path folder = Path.of(entry.substring(0, entry.length() - 1) + ".");
        try (DirectoryStream<Path> found = Files.newDirectoryStream(folder, "*.{jar,JAR}")) {
            found.forEach(jars::add);
        }
        return jars.stream().sorted().toList();
    }

    /** Checks the class without running any of it. */
    Constructor<?> constructorOf(String name) {
        return inspect(name, type -> {
            boolean isTask = Runnable.class.isAssignableFrom(type) || Callable.class.isAssignableFrom(type);
            if (!isTask || Modifier.isAbstract(type.getModifiers())) {
                throw CommandException.badInput(name + " is not a concrete class that is Runnable or Callable");
            }
            return constructor(type);
        });
    }

    /** Checks an {@code Executor}'s class, or a {@code Class#method} that returns one, without running any of it. */
    Executable makerOfPool(String name) {
        String[] parts = name.split("#", 2);
        return inspect(parts[0], type -> {
            if (parts.length == 1) {
                if (!Executor.class.isAssignableFrom(type) || Modifier.isAbstract(type.getModifiers())) {
                    throw CommandException.badInput(
                            name + " is not a concrete Executor; expected one, or a method that returns one, as in "
                                    + name + "#orders");
                }
                return constructor(type);
            }
            Method method = Arrays.stream(type.getDeclaredMethods())
                    .filter(found -> found.getName().equals(parts[1]) && found.getParameterCount() == 0)
                    .filter(found -> Executor.class.isAssignableFrom(found.getReturnType()))
                    .findAny()
                    .orElseThrow(() -> CommandException.badInput(parts[0] + " has no method " + parts[1]
                            + " that takes no arguments and returns an Executor"));
            if (!Modifier.isStatic(method.getModifiers())) {
                constructor(type);
            }
            return method;
        });
    }

    private <T> T inspect(String name, Function<Class<?>, T> look) {
        try {
            Class<?> type = Class.forName(name, false, loader);
            if (!loader.equals(type.getClassLoader())) {
                throw new ClassNotFoundException(name);
            }
            return look.apply(type);
        } catch (ClassNotFoundException e) {
            throw CommandException.badInput("the class " + name + " is not on --class-path; expected a full name such"
                    + " as com.example.Task or com.example.Outer$Task");
        } catch (LinkageError e) {
            throw CommandException.badInput(name + " cannot be loaded: " + e);
        }
    }

    private static Constructor<?> constructor(Class<?> type) {
        try {
            return type.getDeclaredConstructor();
        } catch (NoSuchMethodException e) {
            throw CommandException.badInput(type.getName() + " needs a constructor with no arguments");
        }
    }

    /** Makes the one instance that all tasks of a class share. */
    Callable<?> instantiate(String name) {
        Object task = make(name, constructorOf(name));
        return task instanceof Callable<?> callable ? callable : Executors.callable((Runnable) task);
    }

    Executor makePool(String name) {
        return (Executor) make(name, makerOfPool(name));
    }

    private static Object make(String name, Executable maker) {
        maker.setAccessible(true);
        try {
            if (!(maker instanceof Method method)) {
                return ((Constructor<?>) maker).newInstance();
            }
            Object made = method.invoke(
                    Modifier.isStatic(method.getModifiers())
                            ? null
                            : make(name, constructor(method.getDeclaringClass())));
            if (made == null) {
                throw CommandException.failed(name + " returned null");
            }
            return made;
        } catch (InvocationTargetException | ExceptionInInitializerError e) {
            throw CommandException.failed("making a " + name + " threw " + e.getCause());
        } catch (ReflectiveOperationException | LinkageError e) {
            throw CommandException.failed("cannot make a " + name + ": " + e);
        }
    }
}
