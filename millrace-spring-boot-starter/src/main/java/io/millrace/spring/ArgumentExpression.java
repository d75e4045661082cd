package io.millrace.spring;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.context.expression.MethodBasedEvaluationContext;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.expression.ExpressionException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.util.StringUtils;

/** A SpEL expression over a method's arguments. SpEL takes an unknown variable for null, so names are checked first. */
final class ArgumentExpression {
    private static final ParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();

    private final Method method;
    private final BeanFactory beans;
    private final SpelExpression expression;
    private final Map<String, Class<?>> variables = new LinkedHashMap<>();

    /** Throws {@link IllegalArgumentException} for a fault that can be seen before any call. */
    ArgumentExpression(String text, Method method, BeanFactory beans) {
        this.method = method;
        this.beans = beans;
        try {
            expression = new SpelExpressionParser().parseRaw(text);
        } catch (ExpressionException malformed) {
            throw new IllegalArgumentException(malformed.getSimpleMessage(), malformed);
        }
        String[] names = NAMES.getParameterNames(method);
        Class<?>[] types = method.getParameterTypes();
        for (int i = 0; i < types.length; i++) {
            variables.put("#p" + i, types[i]);
            variables.put("#a" + i, types[i]);
            if (names != null) {
                variables.put("#" + names[i], types[i]);
            }
        }
        check(expression.getAST());
    }

    @Nullable
    @SuppressWarnings("NullAway") // There is no root object.
    Object evaluate(@Nullable Object[] arguments) {
        MethodBasedEvaluationContext context = new MethodBasedEvaluationContext(null, method, arguments, NAMES);
        context.setBeanResolver(new BeanFactoryResolver(beans));
        return expression.getValue(context);
    }

    private void check(SpelNode node) {
        String text = node.toStringAST();
        if (node instanceof CompoundExpression) {
            check(node.getChild(0));
            checkSteps(node);
            return;
        } else if (node instanceof PropertyOrFieldReference
                || (node instanceof VariableReference && !variables.containsKey(text))) {
            throw new IllegalArgumentException(text + " is not a parameter. " + describeParameters());
        } else if (node instanceof BeanReference && !beans.containsBean(text.replaceAll("^@|'", ""))) {
            throw new IllegalArgumentException("there is no bean " + text);
        } else if (node instanceof TypeReference || node instanceof InlineMap) {
            return; // Their bare words are not properties.
        }
        checkChildren(node);
    }

    private void checkChildren(SpelNode node) {
        for (int i = 0; i < node.getChildCount(); i++) {
            check(node.getChild(i));
        }
    }

    private void checkSteps(SpelNode path) {
        Class<?> type = variables.get(path.getChild(0).toStringAST());
        for (int i = 1; i < path.getChildCount(); i++) {
            SpelNode step = path.getChild(i);
            type = type != null && step instanceof PropertyOrFieldReference property
                    ? typeOf(type, property.getName())
                    : null;
            if (step instanceof MethodReference) {
                checkChildren(step);
            }
        }
    }

    /** Null if only a call can tell, because the argument may be of a subclass that has the property. */
    private static @Nullable Class<?> typeOf(Class<?> owner, String property) {
        String suffix = StringUtils.capitalize(property);
        for (Method getter : owner.getMethods()) {
            if (getter.getParameterCount() == 0
                    && List.of(property, "get" + suffix, "is" + suffix).contains(getter.getName())) {
                return getter.getReturnType();
            }
        }
        boolean hasField = Arrays.stream(owner.getFields())
                .anyMatch(field -> field.getName().equals(property));
        if (!hasField && Modifier.isFinal(owner.getModifiers()) && !owner.isArray() && !owner.isPrimitive()) {
            throw new IllegalArgumentException(owner.getSimpleName() + " has no property '" + property + "'");
        }
        return null;
    }

    private String describeParameters() {
        String[] names = NAMES.getParameterNames(method);
        if (method.getParameterCount() == 0) {
            return "The method has none";
        }
        return names == null
                ? "Compile with -parameters, or write #p0 for the first"
                : "They are #" + String.join(", #", names);
    }
}
