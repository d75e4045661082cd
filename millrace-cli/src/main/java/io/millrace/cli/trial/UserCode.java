package io.millrace.cli.trial;

import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.Text;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;

/**
 * Loads the user's tasks. Only a class on the class path given on the command line qualifies, so a scenario file alone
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
        try {
            Class<?> type = Class.forName(name, false, loader);
            if (!loader.equals(type.getClassLoader())) {
                throw new ClassNotFoundException(name);
            }
            boolean isTask = Runnable.class.isAssignableFrom(type) || Callable.class.isAssignableFrom(type);
            if (!isTask || Modifier.isAbstract(type.getModifiers())) {
                throw CommandException.badInput(name + " is not a concrete class that is Runnable or Callable");
            }
            return type.getDeclaredConstructor();
        } catch (ClassNotFoundException e) {
            throw CommandException.badInput("the class " + name + " is not on --class-path; expected a full name such"
                    + " as com.example.Task or com.example.Outer$Task");
        } catch (NoSuchMethodException e) {
            throw CommandException.badInput(name + " needs a constructor with no arguments");
        } catch (LinkageError e) {
            throw CommandException.badInput(name + " cannot be loaded: " + e);
        }
    }

    /** Makes the one instance that all tasks of a class share. */
    Callable<?> instantiate(String name) {
        Constructor<?> constructor = constructorOf(name);
        constructor.setAccessible(true);
        try {
            Object task = constructor.newInstance();
            return task instanceof Callable<?> callable ? callable : Executors.callable((Runnable) task);
        } catch (InvocationTargetException | ExceptionInInitializerError e) {
            throw CommandException.failed("making a " + name + " threw " + e.getCause());
        } catch (ReflectiveOperationException | LinkageError e) {
            throw CommandException.failed("cannot make a " + name + ": " + e);
        }
    }
}
