/* lumat: GPU linear algebra, scripted in Lua. This is the library's one public header. */
#ifndef LUMAT_H
#define LUMAT_H

#define LUMAT_VERSION "0.1.0"
#define LUMAT_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;

/* The version of the library that is running, which may be later than LUMAT_VERSION. */
LUMAT_API const char *lumat_version(void);

/* Pushes the `lumat` module. The state gets a context of its own, which lua_close ends. */
LUMAT_API int luaopen_lumat(struct lua_State *L);

#ifdef __cplusplus
}
#endif

#endif
