package mouse.probe;

import java.io.File;
import java.io.IOException;
import java.util.Collections;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestPlan;

/**
 * Once Mouse's stop file exists, Jupiter skips the classes and tests that have not started, and
 * cleans up as usual. This listener only gets Jupiter to load the condition which does that.
 */
public class MouseStop implements TestExecutionListener {
    private static final String STOP = System.getProperty("mouse.stop");
    private static final String AUTODETECTION = "junit.jupiter.extensions.autodetection.enabled";
    private static final String EXTENSIONS = "META-INF/services/org.junit.jupiter.api.extension.Extension";
    // A test may launch tests of its own, which must run as they do by hand.
    private static final AtomicReference<MouseStop> OUTERMOST = new AtomicReference<>();
    private static volatile boolean hasSetProperty;

    public void testPlanExecutionStarted(TestPlan plan) {
        if (STOP != null && OUTERMOST.compareAndSet(null, this)
                && System.getProperty(AUTODETECTION) == null && isTheOnlyExtension()) {
            System.setProperty(AUTODETECTION, "true");
            hasSetProperty = true;
        }
    }

    public void testPlanExecutionFinished(TestPlan plan) {
        if (OUTERMOST.compareAndSet(this, null)) {
            clearProperty();
        }
    }

    /** Otherwise autodetection would turn on extensions that the project leaves off. */
    private static boolean isTheOnlyExtension() {
        try {
            ClassLoader loader = Thread.currentThread().getContextClassLoader();
            return loader != null && Collections.list(loader.getResources(EXTENSIONS)).size() == 1;
        } catch (IOException unreadable) {
            return false;
        }
    }

    static void clearProperty() {
        if (hasSetProperty) {
            hasSetProperty = false;
            System.clearProperty(AUTODETECTION);
        }
    }

    static boolean isStopped() {
        return STOP != null && new File(STOP).exists();
    }

    public static class Condition implements ExecutionCondition {
        public Condition() {
            clearProperty();
        }

        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
            return isStopped()
                    ? ConditionEvaluationResult.disabled("Mouse stopped the run")
                    : ConditionEvaluationResult.enabled("Mouse has not stopped the run");
        }
    }
}
