/* Follows a user's CUDA source. NVRTC reports no parameter's type, but it does give the mangled
 * name of trilobe::report<...>, which has a number for each: from the last decimal digit on, its
 * kind, family, lanes and bytes. */
namespace trilobe {

enum { NO_NUMBER, SIGNED, UNSIGNED, REAL };
enum { VALUE, POINTER, POINTER_TO_CONST };

template <int Family, int Lanes, int Bytes> struct facts {
    static const int code = 10 * Family + 100 * Lanes + 1000 * Bytes;
};

template <class T> struct number : facts<NO_NUMBER, 1, sizeof(T)> {};
template <> struct number<void> : facts<NO_NUMBER, 1, 1> {};
template <class T> struct number<volatile T> : number<T> {};

#define TRILOBE_NUMBER(type, family, lanes)                                                        \
    template <> struct number<type> : facts<family, lanes, sizeof(type)> {};
#define TRILOBE_NUMBERS(type, vector, family)                                                      \
    TRILOBE_NUMBER(type, family, 1)                                                                \
    TRILOBE_NUMBER(vector##2, family, 2)                                                           \
    TRILOBE_NUMBER(vector##3, family, 3)                                                           \
    TRILOBE_NUMBER(vector##4, family, 4)

TRILOBE_NUMBERS(signed char, char, SIGNED)
TRILOBE_NUMBERS(unsigned char, uchar, UNSIGNED)
TRILOBE_NUMBERS(short, short, SIGNED)
TRILOBE_NUMBERS(unsigned short, ushort, UNSIGNED)
TRILOBE_NUMBERS(int, int, SIGNED)
TRILOBE_NUMBERS(unsigned, uint, UNSIGNED)
TRILOBE_NUMBERS(float, float, REAL)
TRILOBE_NUMBER(char, SIGNED, 1)
TRILOBE_NUMBER(bool, UNSIGNED, 1)
TRILOBE_NUMBER(long, SIGNED, 1)
TRILOBE_NUMBER(long long, SIGNED, 1)
TRILOBE_NUMBER(unsigned long, UNSIGNED, 1)
TRILOBE_NUMBER(unsigned long long, UNSIGNED, 1)
TRILOBE_NUMBER(double, REAL, 1)
TRILOBE_NUMBER(double2, REAL, 2)

template <class T> constexpr int code = number<T>::code + VALUE;
template <class T> constexpr int code<T *> = number<T>::code + POINTER;
template <class T> constexpr int code<const T *> = number<T>::code + POINTER_TO_CONST;

template <int... Codes> struct list;
template <class Function> struct signature;
template <class... Types> struct signature<void(Types...)> { using type = list<code<Types>...>; };

template <class List> __global__ void report() {
}

} // namespace trilobe
