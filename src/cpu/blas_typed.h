/* The calls of cpu/blas.c in one type. Defined before this file: LM_TYPE, LETTER, IS_COMPLEX. */
#define NAME(name) LM_PASTE(LM_PASTE(cblas_, LETTER), name)
#define CBLAS(name, ...) NAME(name)(CblasColMajor, __VA_ARGS__)

#if IS_COMPLEX
#define SCALAR(pointer) (pointer)
#define LAPACK(name) LM_PASTE(LETTER, name##_)

/* The complex symmetric routines are LAPACK's, and no C header declares them. The last argument is
 * the length of the string `uplo`. */
void LAPACK(symv)(const char *uplo, const blasint *n, const void *alpha, const void *a,
                  const blasint *lda, const void *x, const blasint *incx, const void *beta, void *y,
                  const blasint *incy, size_t);
void LAPACK(spmv)(const char *uplo, const blasint *n, const void *alpha, const void *packed,
                  const void *x, const blasint *incx, const void *beta, void *y,
                  const blasint *incy, size_t);
void LAPACK(spr)(const char *uplo, const blasint *n, const void *alpha, const void *x,
                 const blasint *incx, void *packed, size_t);

/* The routines whose names or forms differ between real and complex types. */
static void LM_FN(call_by_kind)(lm_blas_routine routine, arguments on) {
  const char *uplo = on.uplo == CblasLower ? "L" : "U";
  if (routine == LM_BLAS_GER)
    CBLAS(geru, on.m, on.n, on.alpha, on.x, on.incx, on.y, on.incy, on.a, on.lda);
  else if (routine == LM_BLAS_GERC)
    CBLAS(gerc, on.m, on.n, on.alpha, on.x, on.incx, on.y, on.incy, on.a, on.lda);
  else if (routine == LM_BLAS_SYMV)
    LAPACK(symv)(uplo, &on.n, on.alpha, on.a, &on.lda, on.x, &on.incx, on.beta, on.y, &on.incy, 1);
  else if (routine == LM_BLAS_SPMV)
    LAPACK(spmv)(uplo, &on.n, on.alpha, on.a, on.x, &on.incx, on.beta, on.y, &on.incy, 1);
  else if (routine == LM_BLAS_SPR)
    LAPACK(spr)(uplo, &on.n, on.alpha, on.x, &on.incx, on.a, 1);
  else if (routine == LM_BLAS_HPMV)
    CBLAS(hpmv, on.uplo, on.n, on.alpha, on.a, on.x, on.incx, on.beta, on.y, on.incy);
  else
    CBLAS(hpr, on.uplo, on.n, *(const LM_REAL *)on.alpha, on.x, on.incx, on.a);
}
#else
#define SCALAR(pointer) (*(const LM_T *)(pointer))

static void LM_FN(call_by_kind)(lm_blas_routine routine, arguments on) {
  LM_T alpha = SCALAR(on.alpha), beta = SCALAR(on.beta);
  if (routine == LM_BLAS_GER)
    CBLAS(ger, on.m, on.n, alpha, on.x, on.incx, on.y, on.incy, on.a, on.lda);
  else if (routine == LM_BLAS_SYMV)
    CBLAS(symv, on.uplo, on.n, alpha, on.a, on.lda, on.x, on.incx, beta, on.y, on.incy);
  else if (routine == LM_BLAS_SPMV)
    CBLAS(spmv, on.uplo, on.n, alpha, on.a, on.x, on.incx, beta, on.y, on.incy);
  else
    CBLAS(spr, on.uplo, on.n, alpha, on.x, on.incx, on.a);
}
#endif

static void LM_FN(call)(lm_blas_routine routine, arguments on) {
  if (routine == LM_BLAS_AXPY)
    NAME(axpy)(on.n, SCALAR(on.alpha), on.x, on.incx, on.y, on.incy);
  else if (routine == LM_BLAS_TRSV)
    CBLAS(trsv, on.uplo, on.trans, on.diag, on.n, on.a, on.lda, on.x, on.incx);
  else if (routine == LM_BLAS_TPSV)
    CBLAS(tpsv, on.uplo, on.trans, on.diag, on.n, on.a, on.x, on.incx);
  else if (routine == LM_BLAS_SYRK)
    CBLAS(syrk, on.uplo, on.trans, on.n, on.k, SCALAR(on.alpha), on.a, on.lda, SCALAR(on.beta),
          on.b, on.ldb);
  else if (routine == LM_BLAS_TRSM)
    CBLAS(trsm, on.side, on.uplo, on.trans, on.diag, on.m, on.n, SCALAR(on.alpha), on.a, on.lda,
          on.b, on.ldb);
  else
    LM_FN(call_by_kind)(routine, on);
}

#undef NAME
#undef CBLAS
#undef LAPACK
#undef SCALAR
#undef IS_COMPLEX
#undef LETTER
#undef LM_TYPE
