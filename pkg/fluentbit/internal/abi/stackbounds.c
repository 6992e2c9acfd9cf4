/*
 * Go asks glibc for the thread's stack at every call that comes from outside
 * it, as each from a coroutine does. That takes system calls, which would cost
 * more than filtering a small chunk. The answer never changes, so the linker
 * sends the question here (see abi.go), and each thread asks only once.
 */
#include <pthread.h>

int __real_pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes);

__attribute__((visibility("hidden"))) int __wrap_pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes)
{
    static __thread void *stack;
    static __thread size_t size;

    if (!pthread_equal(thread, pthread_self()))
        return __real_pthread_getattr_np(thread, attributes);
    if (size)
        return pthread_attr_setstack(attributes, stack, size); /* Go has initialised them, and reads no other */
    int status = __real_pthread_getattr_np(thread, attributes);
    if (status == 0)
        pthread_attr_getstack(attributes, &stack, &size);
    return status;
}
